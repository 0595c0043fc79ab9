"""Stated triples that look wrong.

Each reason counts by how rare it is among the relation's triples. Training lifts a triple's score,
so whether a score is low is judged apart for the triples of train and for those held out.
"""

import numpy as np
import pandas as pd

from transkg.graph.graph import ANSWER, HEAD, SIDES, TAIL
from transkg.graph.statistics import single_valued
from transkg.graph.types import clashes
from transkg.scoring.scorer import Scorer
from transkg.tasks.answers import Answers, assess

LOW = 0.02  # the share of the triples whose score is called low
PRIOR = 20  # triples' worth of the whole graph's figures, mixed into each relation's


def audit(scorer: Scorer, k: int) -> Answers:
    graph, index = scorer.graph, scorer.index
    # The re-ranker leaves the triples of train alone, so all are compared without it.
    scores = scorer.first_stage.scores(triples := graph.distinct(graph.known).astype(np.int64))
    relations = pd.Series(triples[:, 1])
    percentiles = _percentiles(relations, scores, index.contains(triples))

    clashing, single = clashes(graph, triples), single_valued(graph)
    better = np.full((len(triples), 2), -1)  # the row of a better triple with the same query
    for side in (HEAD, TAIL):
        keys = index.query_keys(index.queries(triples, side))
        best = pd.Series(scores).groupby(keys).transform("idxmax").to_numpy()
        beaten = single[triples[:, 1], side] & (best != np.arange(len(triples)))
        better[beaten, side] = best[beaten]

    def surprise(sides: np.ndarray) -> np.ndarray:
        flags = np.logical_or(*sides.T)
        grouped = pd.Series(flags).groupby(relations)
        shares = (grouped.transform("sum") + 1) / (grouped.transform("size") + 2)
        return flags * -np.log(shares.to_numpy())

    def reason(row: int) -> str:
        found = ["low score"] if percentiles[row] <= LOW else []
        for name, side in SIDES.items():
            if clashing[row, side]:
                wanted = graph.short_name("types", graph.slots[triples[row, 1], side])
                found.append(f"type clash: the {name} is no {wanted}")
            if better[row, side] >= 0:
                other = graph.short_name("entities", triples[better[row, side], ANSWER[side]])
                found.append(f"rival value: {other}")
        return "; ".join(found) or "low score"

    suspicion = -np.log(percentiles) + (surprise(clashing) + surprise(better >= 0)) / 2
    is_low = percentiles <= max(LOW, 1 / len(triples))
    (flagged,) = np.nonzero(is_low | clashing.any(1) | (better >= 0).any(1))
    worst = flagged[np.argsort(-suspicion[flagged], kind="stable")[:k]]
    reasons = pd.array([reason(row) for row in worst], dtype=object)
    return assess(scorer, triples[worst])._replace(more={"reason": reasons})


def _percentiles(relations: pd.Series, scores: np.ndarray, trained: np.ndarray) -> np.ndarray:
    """The percentile of each triple's robust z-score within its relation, found apart for the
    triples of train and for those held out."""
    groups = 2 * relations + trained
    gaps = pd.Series(scores) - pd.Series(scores).groupby(groups).transform("median")
    sizes = gaps.groupby(groups).transform("size")
    overall = gaps.abs().groupby(trained).transform("median")
    own = gaps.abs().groupby(groups).transform("median")
    usual = (sizes * own + PRIOR * overall) / (sizes + PRIOR)
    return (gaps / (usual + 1e-9)).groupby(trained).rank(pct=True).to_numpy()
