"""Triple classification: a fact is called true if its distance is under its relation's threshold."""

import numpy as np
import torch

from transkg.evaluation.ranking import finite
from transkg.graph.graph import HEAD, TAIL
from transkg.models.adjustments.base import Adjustment, adjusted_distances
from transkg.models.base import Model


def fact_distances(
    model: Model, adjustment: Adjustment | None, facts: torch.Tensor, side: int | None = None
) -> np.ndarray:
    """With no side asked for, the mean of the two."""
    both = [HEAD, TAIL] if model.sided or model.settings.evidence else [TAIL]
    sides = both if side is None else [side]
    each = [adjusted_distances(model, adjustment, facts, side) for side in sides]
    return finite(torch.stack(each).mean(0)).cpu().numpy()


def accuracies(model: Model, adjustment: Adjustment | None, *splits: str) -> dict[str, float]:
    """Accuracy on each split that has false facts. Thresholds are fitted on valid, which is one."""

    def cases(split: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        true, false = model.facts(split), model.facts(f"{split}_false")
        facts = torch.cat([true, false])
        truth = np.arange(len(facts)) < len(true)
        return facts[:, 1].cpu().numpy(), fact_distances(model, adjustment, facts), truth

    if not len(model.graph.parts["valid_false"]):
        return {}
    judged = {split: cases(split) for split in splits if len(model.graph.parts[f"{split}_false"])}
    limits = thresholds(*judged["valid"], len(model.graph.relations))
    return {
        split: float(np.mean((distances < limits[relations]) == truth))
        for split, (relations, distances, truth) in judged.items()
    }


def thresholds(
    relations: np.ndarray, distances: np.ndarray, truth: np.ndarray, count: int
) -> np.ndarray:
    """Each relation's most accurate threshold; the global one for a relation with no case."""
    limits = np.full(count, _best_threshold(distances, truth))
    order = np.argsort(relations, kind="stable")
    present, starts = np.unique(relations[order], return_index=True)
    for relation, cases in zip(present, np.split(order, starts[1:]), strict=True):
        limits[relation] = _best_threshold(distances[cases], truth[cases])
    return limits


def _best_threshold(distances: np.ndarray, truth: np.ndarray) -> float:
    """Midway between two distinct distances; of equally good ones, the middle."""
    values, places = np.unique(distances.astype(np.float64), return_inverse=True)
    gains = np.r_[0, np.bincount(places, weights=np.where(truth, 1, -1)).cumsum()]
    cuts = np.r_[-np.inf, (values[:-1] + values[1:]) / 2, np.inf]
    best = np.flatnonzero(gains == gains.max())
    return float(cuts[best[len(best) // 2]])
