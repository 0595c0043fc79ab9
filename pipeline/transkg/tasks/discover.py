"""The most probable missing triples of the whole graph.

Not every query can be asked, so those most likely to lack an answer are. Their best answers are
judged, and so is each triple that a stated one between the same two entities implies.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from transkg.errors import InputError
from transkg.graph.graph import HEAD, TAIL
from transkg.progress import notice
from transkg.scoring.context import Context
from transkg.scoring.search import best_answers
from transkg.tasks.answers import Answers, capped, may_offer

QUERIES, PAIRS = 150_000, 10**10  # at most so many queries, and queries × entities
ANSWERS = 4  # of each query
EXCEPTION = -2  # the logit from which a triple is listed despite its types or counts
NEGLIGIBLE = -7  # the logit, a probability of 0.001, under which none is
LITTLE = 0.01  # true candidates for each stated triple, under which the graph is nearly complete


def discover(
    context: Context, k: int, per_relation: int | None, relations: np.ndarray, excluded: np.ndarray
) -> Answers:
    """Of those (r,) `relations`, and none of the (n, 3) `excluded` triples."""
    graph = context.graph
    if not context.calibrator.held_out:
        raise InputError("discover needs a model that was trained with valid triples")
    stated = context.mirrors.sizes[relations].sum()
    triples = _pool(context, relations, max(5000, 2 * stated, 2 * k))
    triples = triples[may_offer(context, triples) & ~graph.within(triples, excluded)]
    logits = context.judge(triples).logits
    if (expected := expit(logits).sum()) < LITTLE * stated:
        notice(
            f"Little seems to be missing: beside {stated:,} stated triples, about "
            f"{expected:,.0f} more can be guessed."
        )
    order = np.argsort(-logits, kind="stable")[: np.count_nonzero(logits > NEGLIGIBLE)]
    order = order[_possible(context, triples[order], logits[order])]
    best = order[capped(triples[order], k, per_relation)]
    triples, logits = triples[best], logits[best]
    implied = context.mirrors.linked(triples, np.zeros(len(triples), bool)).mirrored
    return Answers(triples, context.scorer.scores(triples), logits, {"implied": implied})


def _pool(context: Context, relations: np.ndarray, most: int) -> np.ndarray:
    """(n, 3): distinct triples that are not stated."""
    index = context.index
    queries = context.slots.some_queries(context.functional_relations(relations))
    most = min(most, QUERIES, max(1000, PAIRS // index.entities))
    queries = queries.take(np.argsort(-context.slots.lacking(queries), kind="stable")[:most])
    _, answers, _ = best_answers(context.scorer.first_stage, queries, index, ANSWERS)
    implied = context.mirrors.implied()
    implied = implied[np.isin(implied[:, 1], relations) & ~index.contains(implied)]
    return context.graph.distinct(np.r_[answers, implied]).astype(np.int64)


def _possible(context: Context, triples: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """Which of the triples, best first, fit the declared types, and answer no query that is full.

    Earlier ones can fill a query. A probable triple is excused the rest: its probability has
    allowed for the types and the stated answers.
    """
    index, excused = context.index, logits > EXCEPTION
    kept = excused | ~context.declared.clashes(triples).any(1)
    for side in (HEAD, TAIL):
        keys = index.query_keys(queries := index.queries(triples, side))
        earlier = pd.Series(kept).groupby(keys).cumsum().to_numpy() - kept
        answers = index.answer_counts(queries) + earlier
        full = pd.Series((answers > 0) & context.slots.is_full(queries.relations, answers))
        kept &= ~full.groupby(keys).cummax().to_numpy() | (excused & (earlier == 0))
    return kept
