"""The best answers to one query."""

import numpy as np

from transkg.graph.graph import HEAD, TAIL
from transkg.scoring.batches import query_batches
from transkg.scoring.scorer import Scorer
from transkg.scoring.search import Search
from transkg.tasks.answers import Answers, best_new, left_out, sensible

SPARE = 5  # candidates beyond those wanted, since the search rounds and the final scores do not


def predict(scorer: Scorer, query: list[int | None], k: int, known: str) -> Answers:
    """`query` is a head, a relation and a tail, of which one is None."""
    asked, excluded = np.array([[part or 0 for part in query]]), left_out(scorer, known)
    if query[1] is None:
        triples = asked.repeat(len(scorer.graph.relations), axis=0)
        triples[:, 1] = np.arange(len(triples))
        triples = triples[~excluded.contains(triples) & sensible(scorer, triples)]
        logits = scorer.relation_logits(triples)
        best = np.argsort(-logits, kind="stable")[:k]
        scores = scorer.scores(triples[best])
    else:
        side = HEAD if query[0] is None else TAIL
        (batch,) = query_batches(scorer.model, asked, side)
        triples, scores = best_new(Search(scorer, 1), batch, excluded, k + SPARE)
        logits = scorer.logits(triples, side, scores)
        best = np.argsort(-scores, kind="stable")[:k]
        scores = scores[best]
    more = {} if known == "all" else {"known": scorer.known.contains(triples[best])}
    return Answers(triples[best], scores, logits[best], more)
