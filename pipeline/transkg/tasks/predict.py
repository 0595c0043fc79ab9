"""The most probable answers to queries."""

import numpy as np
import torch

from transkg.graph.graph import ANSWER, HEAD, TAIL, best_of_each
from transkg.graph.index import TripleIndex
from transkg.graph.types import members
from transkg.scoring.context import Context
from transkg.scoring.search import best_answers
from transkg.tasks.answers import Answers, may_offer

OPEN = -1  # the part of a query that is asked for
JUDGED = (
    40  # candidates of a query, the best by their scores; or twice those wanted, if that is more
)


def predict(
    context: Context, queries: np.ndarray, k: int, type_: int = 0, with_stated: bool = False
) -> Answers:
    """`queries` are (n, 3) triples with one part OPEN. The answers' column `query` has their rows."""
    graph, index = context.graph, context.index
    left_out = TripleIndex(graph, graph.train[:0]) if with_stated else index
    parts = _entities(context, queries, left_out, k, type_), _relations(context, queries, left_out)
    rows, triples, scores = map(np.concatenate, zip(*parts, strict=True))
    rows, triples, scores = (each[may_offer(context, triples)] for each in (rows, triples, scores))
    logits = context.judge(triples).logits
    best = best_of_each(rows, logits, k)
    rows, triples, scores, logits = (each[best] for each in (rows, triples, scores, logits))
    if (unscored := np.isnan(scores)).any():
        scores[unscored] = context.scorer.scores(triples[unscored])
    return Answers(triples, scores, logits, {"query": rows})


def _entities(
    context: Context, queries: np.ndarray, left_out: TripleIndex, k: int, type_: int
) -> tuple[np.ndarray, ...]:
    """The candidates of the queries that ask for an entity: their rows, triples and scores."""
    (rows,) = np.nonzero(queries[:, 1] != OPEN)
    sides = np.where(queries[rows, ANSWER[HEAD]] == OPEN, HEAD, TAIL)
    asked = context.index.queries(queries[rows], sides)
    barred = None
    if type_:
        barred = torch.from_numpy(np.where(members(context.graph, type_), 0, np.inf)).float()
        barred = barred.to(context.scorer.model.device)
    own, triples, scores = best_answers(context.scorer, asked, left_out, max(JUDGED, 2 * k), barred)
    return rows[own], triples, scores


def _relations(
    context: Context, queries: np.ndarray, left_out: TripleIndex
) -> tuple[np.ndarray, ...]:
    """The same for those that ask for a relation. Each score needs a search, so none is given yet."""
    (asking,), count = np.nonzero(queries[:, 1] == OPEN), context.index.relations
    rows, triples = asking.repeat(count), queries[asking].repeat(count, axis=0)
    triples[:, 1] = np.tile(np.arange(count), len(asking))
    new = ~left_out.contains(triples)
    return rows[new], triples[new], np.full(new.sum(), np.nan, np.float32)
