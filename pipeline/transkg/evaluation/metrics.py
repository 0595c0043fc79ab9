"""Everything in a run's metrics file. docs/evaluation.md defines each figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from transkg.evaluation.classification import accuracies
from transkg.evaluation.holdout import measuring_part
from transkg.evaluation.ranking import rank
from transkg.graph.graph import SIDES
from transkg.graph.statistics import CATEGORIES, categories
from transkg.models.adjustments import adjustment_of
from transkg.models.base import Model
from transkg.models.index import FactIndex


def evaluate(model: Model, hits_at: Sequence[int]) -> dict[str, Any]:
    graph, adjustment = model.graph, adjustment_of(model)
    known, test = FactIndex(graph, graph.known, model.device), graph.parts["test"]
    ranks, *plain = rank(
        model, model.facts("test"), known, [adjustment, None][: 2 if adjustment else 1]
    )
    (valid,) = rank(model, measuring_part(model), known, [adjustment])
    accuracy = accuracies(model, adjustment, "valid", "test")

    def summary(ranks: np.ndarray) -> dict[str, float]:
        hits = {f"hits_at_{k}": ranks <= k for k in sorted({*hits_at, 10})}
        return _means({"mr": ranks, "mrr": 1 / ranks, **hits})

    category = categories(graph)[test[:, 1]]
    metrics = {
        "filtered": summary(ranks.filtered),
        "raw": summary(ranks.raw),
        "unlinked": summary(ranks.filtered[~graph.linked(test)]),
        **({f"without_{adjustment.name}": summary(plain[0].filtered)} if adjustment else {}),
        "hits_at_10_by_category": {
            name: _means(
                {c: ranks.filtered[category == n, side] <= 10 for n, c in enumerate(CATEGORIES)}
            )
            for name, side in SIDES.items()
        },
        "classification": _means({"accuracy": accuracy.get("test", [])}),
        "valid": _means({"mrr": 1 / valid.filtered, "accuracy": accuracy.get("valid", [])}),
    }
    return {name: group for name, group in metrics.items() if group} | {
        "test_facts": {"all": len(test), "unseen": int(graph.unseen(test).sum())}
    }


def _means(groups: dict[str, Any]) -> dict[str, float]:
    """An empty group is left out."""
    return {
        name: round(float(np.mean(group)), 4) for name, group in groups.items() if np.size(group)
    }
