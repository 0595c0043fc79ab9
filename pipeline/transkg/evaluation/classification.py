"""Triple classification: a triple is called true if its distance is under its relation's threshold."""

from typing import NamedTuple

import numpy as np

from transkg.graph.holdout import FITTED, shuffled
from transkg.scoring.scorer import Scorer

FOLDS = 5
RERANKED = 5000  # true triples of a split, at most, if each needs a search for its shortlist


class Examples(NamedTuple):
    """Triples to classify. Each array is (n,)."""

    relations: np.ndarray
    distances: np.ndarray
    truth: np.ndarray

    def where(self, chosen: np.ndarray) -> Examples:
        return Examples(*(each[chosen] for each in self))


def accuracies(scorer: Scorer, *names: str) -> dict[str, float]:
    """Accuracy on each of the named splits that has false triples.

    Thresholds are fitted on valid, which must be among them, so its own is cross-validated.
    """
    splits, count = scorer.graph.splits, len(scorer.graph.relations)
    if not len(splits["valid_false"]):
        return {}
    examples = {name: _examples(scorer, name) for name in names if len(splits[f"{name}_false"])}
    valid = examples.pop("valid")

    def correct(fitted: Examples, judged: Examples) -> np.ndarray:
        limits = thresholds(*fitted, count)
        return (judged.distances < limits[judged.relations]) == judged.truth

    # A false triple shares the fold of the true one that it was made from, so folds are balanced.
    folds = np.r_[np.arange(valid.truth.sum()), np.arange((~valid.truth).sum())] % FOLDS
    crossed = [correct(valid.where(folds != n), valid.where(folds == n)) for n in range(FOLDS)]
    verdicts = {name: correct(valid, each) for name, each in examples.items()}
    verdicts["valid"] = np.concatenate(crossed)
    return {name: float(each.mean()) for name, each in verdicts.items()}


def _examples(scorer: Scorer, split: str) -> Examples:
    true, false = scorer.graph.splits[split], scorer.graph.splits[f"{split}_false"]
    if scorer.reranker:  # which is kept from the part of valid that it was fitted on
        drawn = (shuffled(scorer.graph, name) for name in (split, f"{split}_false"))
        true, false = (x[int(FITTED * len(x)) * (split == "valid") :][:RERANKED] for x in drawn)
    triples = np.r_[true, false]
    return Examples(triples[:, 1], -scorer.scores(triples), np.arange(len(triples)) < len(true))


def thresholds(
    relations: np.ndarray, distances: np.ndarray, truth: np.ndarray, count: int
) -> np.ndarray:
    """Each relation's most accurate threshold; the global one for a relation with no example."""
    limits = np.full(count, _best_threshold(distances, truth))
    order = np.argsort(relations, kind="stable")
    present, starts = np.unique(relations[order], return_index=True)
    for relation, rows in zip(present, np.split(order, starts)[1:], strict=True):
        limits[relation] = _best_threshold(distances[rows], truth[rows])
    return limits


def _best_threshold(distances: np.ndarray, truth: np.ndarray) -> float:
    """Midway between two distinct distances; of equally good ones, the middle."""
    values, places = np.unique(distances.astype(np.float64), return_inverse=True)
    gains = np.r_[0, np.bincount(places, weights=np.where(truth, 1, -1)).cumsum()]
    cuts = np.r_[-np.inf, (values[:-1] + values[1:]) / 2, np.inf]
    best = np.flatnonzero(gains == gains.max())
    return float(cuts[best[len(best) // 2]])
