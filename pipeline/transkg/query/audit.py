"""Stated facts that look wrong.

Each sign counts by how rare it is among the relation's facts. Training lifts the score of a fact,
so those of train and those held out are each compared with their own kind.
"""

import numpy as np
import pandas as pd

from transkg.graph.graph import HEAD, TAIL
from transkg.graph.statistics import single_valued
from transkg.graph.types import clashes
from transkg.query.judge import Judge

LOW = 0.02  # the share of the facts whose score is called low
PRIOR = 20  # facts' worth of the whole graph's figures, mixed into each relation's


def audit(judge: Judge, k: int) -> pd.DataFrame:
    graph, links = judge.graph, judge.model.links
    facts = graph.distinct(graph.known).astype(np.int64)
    scores, logits = judge.scored(facts)
    relations = pd.Series(facts[:, 1])
    trained = graph.within(facts, graph.train)
    lowness = _lowness(relations, scores, trained)

    clashing, single = clashes(graph, facts), single_valued(graph)
    rivals = np.full((len(facts), 2), -1)  # the row of a better fact that answers the same question
    for side in (HEAD, TAIL):
        best = (
            pd.Series(scores)
            .groupby(links.question_keys(facts, side))
            .transform("idxmax")
            .to_numpy()
        )
        beaten = single[facts[:, 1], side] & (best != np.arange(len(facts)))
        rivals[beaten, side] = best[beaten]

    def surprise(sides: np.ndarray) -> np.ndarray:
        flags = np.logical_or(*sides.T)
        grouped = pd.Series(flags).groupby(relations)
        return (
            flags
            * -np.log((grouped.transform("sum") + 1) / (grouped.transform("size") + 2)).to_numpy()
        )

    suspicion = -np.log(lowness) + (surprise(clashing) + surprise(rivals >= 0)) / 2

    def reason(row: int) -> str:
        found = ["low score"] if lowness[row] <= LOW else []
        for side, name in ((HEAD, "head"), (TAIL, "tail")):
            if clashing[row, side]:
                wanted = graph.short_name("types", graph.slots[facts[row, 1], side])
                found.append(f"type clash: the {name} is no {wanted}")
            if rivals[row, side] >= 0:
                rival = graph.short_name("entities", facts[rivals[row, side], 2 * side])
                found.append(f"rival value: {rival}")
        return "; ".join(found)

    (flagged,) = np.nonzero(
        (lowness <= max(LOW, 1 / len(facts))) | clashing.any(1) | (rivals >= 0).any(1)
    )
    worst = flagged[np.argsort(-suspicion[flagged], kind="stable")[:k]]
    reasons = [reason(row) or "low score" for row in worst]
    return judge.frame(
        facts[worst], scores[worst], logits[worst], reason=pd.array(reasons, dtype=object)
    )


def _lowness(relations: pd.Series, scores: np.ndarray, trained: np.ndarray) -> np.ndarray:
    """The share of facts, trained on or not as this one, that lie as far below their relation's."""
    groups = 2 * relations + trained
    gaps = pd.Series(scores) - pd.Series(scores).groupby(groups).transform("median")
    sizes = gaps.groupby(groups).transform("size")
    overall = gaps.abs().groupby(trained).transform("median")
    usual = (sizes * gaps.abs().groupby(groups).transform("median") + PRIOR * overall) / (
        sizes + PRIOR
    )
    return (gaps / (usual + 1e-9)).groupby(trained).rank(pct=True).to_numpy()
