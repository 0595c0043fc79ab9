"""Triple classification: a fact is called true if its distance is under its relation's threshold."""

from typing import NamedTuple

import numpy as np
import torch

from transkg.evaluation.ranking import finite
from transkg.graph.graph import HEAD, TAIL
from transkg.models.adjustments.base import Adjustment, adjusted_distances
from transkg.models.base import Model

FOLDS = 5


class Cases(NamedTuple):
    """Triples to classify. Each array is (n,)."""

    relations: np.ndarray
    distances: np.ndarray
    truth: np.ndarray

    def where(self, chosen: np.ndarray) -> "Cases":
        return Cases(*(each[chosen] for each in self))


def fact_distances(
    model: Model, adjustment: Adjustment | None, facts: torch.Tensor, side: int | None = None
) -> np.ndarray:
    """With no side asked for, the mean of the two."""
    both = [HEAD, TAIL] if model.sided or model.settings.evidence else [TAIL]
    sides = both if side is None else [side]
    each = [adjusted_distances(model, adjustment, facts, side) for side in sides]
    return finite(torch.stack(each).mean(0)).cpu().numpy()


def accuracies(model: Model, adjustment: Adjustment | None, *splits: str) -> dict[str, float]:
    """Accuracy on each split that has false facts.

    Thresholds are fitted on valid, which must be among `splits`, so its own is cross-validated.
    """
    parts, count = model.graph.parts, len(model.graph.relations)
    if not len(parts["valid_false"]):
        return {}
    cases = {s: _cases(model, adjustment, s) for s in splits if len(parts[f"{s}_false"])}
    valid = cases.pop("valid")

    def correct(fitted: Cases, judged: Cases) -> np.ndarray:
        limits = thresholds(*fitted, count)
        return (judged.distances < limits[judged.relations]) == judged.truth

    # A false triple shares the fold of the true one that it was made from, so folds are balanced.
    folds = np.r_[np.arange(len(parts["valid"])), np.arange(len(parts["valid_false"]))] % FOLDS
    crossed = [correct(valid.where(folds != n), valid.where(folds == n)) for n in range(FOLDS)]
    verdicts = {split: correct(valid, each) for split, each in cases.items()}
    verdicts["valid"] = np.concatenate(crossed)
    return {split: float(each.mean()) for split, each in verdicts.items()}


def _cases(model: Model, adjustment: Adjustment | None, split: str) -> Cases:
    true, false = model.facts(split), model.facts(f"{split}_false")
    facts = torch.cat([true, false])
    truth = np.arange(len(facts)) < len(true)
    return Cases(facts[:, 1].cpu().numpy(), fact_distances(model, adjustment, facts), truth)


def thresholds(
    relations: np.ndarray, distances: np.ndarray, truth: np.ndarray, count: int
) -> np.ndarray:
    """Each relation's most accurate threshold; the global one for a relation with no case."""
    limits = np.full(count, _best_threshold(distances, truth))
    order = np.argsort(relations, kind="stable")
    present, starts = np.unique(relations[order], return_index=True)
    for relation, cases in zip(present, np.split(order, starts)[1:], strict=True):
        limits[relation] = _best_threshold(distances[cases], truth[cases])
    return limits


def _best_threshold(distances: np.ndarray, truth: np.ndarray) -> float:
    """Midway between two distinct distances; of equally good ones, the middle."""
    values, places = np.unique(distances.astype(np.float64), return_inverse=True)
    gains = np.r_[0, np.bincount(places, weights=np.where(truth, 1, -1)).cumsum()]
    cuts = np.r_[-np.inf, (values[:-1] + values[1:]) / 2, np.inf]
    best = np.flatnonzero(gains == gains.max())
    return float(cuts[best[len(best) // 2]])
