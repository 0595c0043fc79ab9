"""The pipeline's metrics, on triples that a user gives."""

from dataclasses import replace
from typing import Any

import numpy as np

from transkg.evaluation.calibration import right_verdicts
from transkg.evaluation.metrics import link_prediction, summary
from transkg.graph.holdout import shuffled
from transkg.graph.index import TripleIndex
from transkg.graph.types import slot_types
from transkg.scoring.context import Context
from transkg.scoring.scorer import Scorer

HITS_AT = 1, 3, 10


def evaluate_given(
    scorer: Scorer, true: np.ndarray, false: np.ndarray, typed: bool
) -> dict[str, Any]:
    """The `true` triples are filtered out like the known ones. With `typed`, a slot's type has them too."""
    graph = scorer.graph
    given = replace(graph, splits={"train": np.r_[graph.train, true], "test": true})
    types, true = slot_types(given, "inferred") if typed else None, shuffled(given, "test")
    known = TripleIndex(graph, np.r_[graph.known, true])
    metrics, ranks = link_prediction(scorer, true, known, HITS_AT, types)
    if len(false) and scorer.calibrator and scorer.calibrator.held_out:
        accuracy = right_verdicts(Context(scorer), true, false).mean()
        metrics["classification"] = {"verdict_accuracy": round(float(accuracy), 4)}
    order = true[:, 1].argsort(kind="stable")
    relations, starts = np.unique(true[order, 1], return_index=True)
    metrics["by_relation"] = {
        graph.relations[relation]: {"facts": len(own)} | summary(own, HITS_AT)
        for relation, own in zip(relations, np.split(ranks[order], starts[1:]), strict=True)
    }
    return metrics
