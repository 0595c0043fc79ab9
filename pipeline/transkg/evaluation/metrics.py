"""A run's metrics. docs/evaluation.md defines each figure."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from transkg.evaluation.calibration import Calibration, affordable
from transkg.evaluation.classification import accuracies
from transkg.evaluation.holdout import fitting_part, last_quarter, shuffled
from transkg.evaluation.ranking import rank
from transkg.graph.graph import SIDES
from transkg.graph.statistics import CATEGORIES, categories
from transkg.models.adjustments import adjustment_of
from transkg.models.adjustments.base import Adjustment
from transkg.models.base import Model
from transkg.models.index import FactIndex

# Past this many test facts × entities, which would take an hour on two cores, a sample is ranked.
MOST_PAIRS, SAMPLE = 10**12, 5000


class Evaluation(NamedTuple):
    metrics: dict[str, Any]
    facts: np.ndarray  # the test facts that were ranked
    ranks: np.ndarray  # (facts, 2): the filtered rank of each head and tail


def evaluate(model: Model, hits_at: Sequence[int], most: int | str = "auto") -> Evaluation:
    """`most` is the `evaluate.facts` setting."""
    graph, adjustment = model.graph, adjustment_of(model)
    if most == "auto" and len(graph.parts["test"]) * len(graph.entities) > MOST_PAIRS:
        most = SAMPLE
    sample = slice(most if isinstance(most, int) else None)
    known, facts = FactIndex(graph, graph.known, model.device), shuffled(model, "test")[sample]
    ranks, *plain = rank(model, facts, known, [adjustment, None] if adjustment else [None])
    valid = _valid_reciprocals(model, adjustment, known, sample)
    accuracy, test = accuracies(model, adjustment, "valid", "test"), facts.cpu().numpy()

    def summary(ranks: np.ndarray) -> dict[str, float]:
        hits = {f"hits_at_{k}": ranks <= k for k in sorted({*hits_at, 10})}
        return _means({"mr": ranks, "mrr": 1 / ranks, **hits})

    category = categories(graph)[test[:, 1]]
    metrics: dict[str, Any] = {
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
        "calibration": _means(_calibration_errors(model, adjustment, facts, known)),
        "valid": _means(valid | {"accuracy": accuracy.get("valid", [])}),
        "test_facts": {"all": len(test), "unseen": int(graph.unseen(test).sum())},
    }
    if len(test) < len(graph.parts["test"]):
        metrics["test_facts"]["sampled_from"] = len(graph.parts["test"])
    return Evaluation(
        {name: group for name, group in metrics.items() if group}, test, ranks.filtered
    )


def _valid_reciprocals(
    model: Model, adjustment: Adjustment | None, known: FactIndex, sample: slice
) -> dict[str, np.ndarray]:
    """Filtered reciprocal ranks, (n, 2), on all that no weights were fitted on and on the quarter."""
    quarter = last_quarter(model)
    facts = quarter if model.settings.evidence else torch.cat([quarter, fitting_part(model)])
    (ranks,) = rank(model, facts[sample], known, [adjustment])
    return {"mrr": 1 / ranks.filtered, "quarter_mrr": 1 / ranks.filtered[: len(quarter)]}


def _calibration_errors(
    model: Model, adjustment: Adjustment | None, facts: Tensor, known: FactIndex
) -> dict[str, float]:
    if "calibration" not in model.weights:
        return {}
    return Calibration(model, adjustment).errors(facts[: affordable(model, 1000)], known)


def over_seeds(repeats: Sequence[Evaluation]) -> dict[str, Any]:
    """The mean and the sample standard deviation, if there are several."""
    if len(repeats) == 1:
        return {}
    figures = [
        each.metrics["filtered"] | {"valid_mrr": each.metrics["valid"]["mrr"]} for each in repeats
    ]
    columns = {key: [each[key] for each in figures] for key in figures[0]}
    spreads = {key: np.std(values, ddof=1) for key, values in columns.items()}
    return {"seeds": {"count": len(repeats), "mean": _means(columns), "sd": _means(spreads)}}


def _means(groups: dict[str, Any]) -> dict[str, float]:
    """An empty group is left out."""
    return {
        name: round(float(np.mean(group)), 4) for name, group in groups.items() if np.size(group)
    }
