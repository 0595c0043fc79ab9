"""What the tasks share: the form of their result, and which triples they may offer."""

from typing import Any, NamedTuple

import numpy as np

from transkg.errors import InputError
from transkg.graph.graph import HEAD, TAIL
from transkg.graph.index import TripleIndex
from transkg.scoring.batches import QueryBatch
from transkg.scoring.scorer import Scorer
from transkg.scoring.search import Search

USUAL_LOOPS = (
    0.01  # the share of a relation's triples that must be self-loops for one to be offered
)


class Answers(NamedTuple):
    triples: np.ndarray  # (n, 3)
    scores: np.ndarray  # (n,)
    logits: np.ndarray  # (n,): of the probabilities
    more: dict[str, Any]  # other (n,) columns, by name


def left_out(scorer: Scorer, known: str) -> TripleIndex:
    """The triples that the `known` option keeps from being offered."""
    if known == "none":
        return TripleIndex(scorer.graph, scorer.graph.train[:0])
    if known not in ("all", "train"):
        raise InputError(f"known must be all, train or none, got {known!r}")
    return scorer.known if known == "all" else scorer.index


def sensible(scorer: Scorer, triples: np.ndarray) -> np.ndarray:
    """(n,): false for a self-loop of a relation that seldom has one."""
    loops, sizes = scorer.index.loop_counts
    usual = (loops > 1) & (loops >= USUAL_LOOPS * sizes)
    return (triples[:, 0] != triples[:, 2]) | usual[triples[:, 1]]


def best_new(
    search: Search, batch: QueryBatch, known: TripleIndex, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """About `count` sensible triples for each of the batch's, none of them `known`, and their scores."""
    distances, candidates = search.top_k(batch, known, count + 1)
    triples = batch.completed(candidates)
    offered = np.isfinite(distances).ravel() & sensible(search.scorer, triples)
    return triples[offered], 0 - distances.ravel()[offered]


def assess(scorer: Scorer, triples: np.ndarray) -> Answers:
    """The mean score of the two sides, and the probability of each relation's functional side."""
    scores = [scorer.scores(triples, side) for side in (HEAD, TAIL)]
    logits = np.empty(len(triples), np.float32)
    for side in (HEAD, TAIL):
        own = scorer.index.functional_sides[triples[:, 1]] == side
        logits[own] = scorer.logits(triples[own], side, scores[side][own])
    return Answers(triples, (scores[0] + scores[1]) / 2, logits, {})
