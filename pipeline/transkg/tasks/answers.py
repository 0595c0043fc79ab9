"""What the tasks share: the form of their result, and which triples they may offer."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from transkg.scoring.context import Context

USUAL_LOOPS = (
    0.01  # the share of a relation's triples that must be self-loops for one to be offered
)


class Answers(NamedTuple):
    triples: np.ndarray  # (n, 3)
    scores: np.ndarray  # (n,)
    logits: np.ndarray  # (n,): of the probabilities
    more: dict[str, Any]  # other (n,) columns, by name


def may_offer(context: Context, triples: np.ndarray) -> np.ndarray:
    """(n,): false for a self-loop of a relation that seldom has one, and for what is labelled false."""
    loops, sizes = context.index.loop_counts
    usual = (loops > 1) & (loops >= USUAL_LOOPS * sizes)
    sensible = (triples[:, 0] != triples[:, 2]) | usual[triples[:, 1]]
    return sensible & ~context.false.contains(triples)


def assess(context: Context, triples: np.ndarray) -> Answers:
    judgement = context.judge(triples)
    more = {
        "verdict": context.verdicts(triples, judgement),
        "known": context.trained.known.contains(triples),
    }
    is_plain = context.scorer.model.learnt and not context.scorer.head
    scores = (
        (0 - judgement.distances).astype(np.float32) if is_plain else context.scorer.scores(triples)
    )
    return Answers(triples, scores, judgement.logits, more)


def capped(triples: np.ndarray, k: int, per_relation: int | None) -> np.ndarray:
    """The rows of the first `k` triples, with at most `per_relation` of any relation.

    By default that is a fifth of the list, or 10, or more if the relations are too few to fill it.
    """
    places = pd.Series(triples[:, 1]).groupby(triples[:, 1]).cumcount().to_numpy()
    if per_relation is None:
        per_relation = max(10, k // 5, 1 + np.sort(places)[:k].max(initial=0))
    return np.flatnonzero(places < per_relation)[:k]
