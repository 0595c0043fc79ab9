"""TransRFT's relation neighbourhood: a fact is more plausible if a similar relation links its ends.

A relation n, forward or reversed, has confidence c = |n ∩ r| / (|n| + 1) over the entity pairs of
train. A distance is multiplied by ω = Π (1 − λc), over r's neighbours that link h to t in train.
"""

from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from transkg.graph.graph import Graph, best_of_each
from transkg.graph.paths import Questions
from transkg.graph.rules import Rules
from transkg.graph.statistics import overlaps
from transkg.models.adjustments.base import Adjustment
from transkg.models.base import Model, Weights
from transkg.models.index import FactIndex

NEIGHBOURS = 3


def mine(graph: Graph) -> Weights:
    """Each relation's closest neighbours. Spare places hold a confidence of 0."""
    shared, sizes = overlaps(graph, graph.distinct(graph.train))
    confidence = shared.data / (sizes[shared.col % len(sizes)] + 1)
    closeness = confidence * np.sqrt(shared.data / (sizes[shared.row] + 1))
    kept = best_of_each(shared.row, closeness, NEIGHBOURS)
    relations = shared.row[kept]
    places = np.arange(len(kept)) - np.searchsorted(relations, relations)

    neighbours = np.zeros((len(sizes), NEIGHBOURS), np.int64)
    confidences = np.zeros((len(sizes), NEIGHBOURS), np.float32)
    neighbours[relations, places] = shared.col[kept]
    confidences[relations, places] = confidence[kept]
    return {
        "neighbours": torch.from_numpy(neighbours),
        "confidences": torch.from_numpy(confidences),
    }


class Neighbourhood(Adjustment):
    """Each neighbour is a rule of one step, for both sides. `strength` is λ."""

    name, loops = "neighbourhood", True

    def __init__(self, model: Model, strength: float) -> None:
        self.neighbours = model.weights["neighbours"]
        self.confidences = model.weights["confidences"]
        self.strength = strength
        used = self.confidences > 0
        routes = torch.stack([used.nonzero()[:, 0], self.neighbours[used]], 1).cpu().numpy()
        confidences = self.confidences[used].repeat(2).cpu().numpy()
        super().__init__(model, Rules(np.r_[routes, model.links.back(routes)], confidences))

    @classmethod
    def of(cls, model: Model) -> Self:
        return cls(model, float(model.weights["strength"]))

    @classmethod
    def in_loss(cls, model: Model) -> Self | None:
        return cls.of(model) if model.settings.neighbourhood == "loss" else None

    def amounts(self, questions: Questions) -> tuple[np.ndarray, np.ndarray]:
        cells, rules, _ = self.links.reach(questions, self.routes)
        distinct, starts = np.unique(cells, return_index=True)
        return distinct, np.multiply.reduceat(self._factors(self.rules.confidences[rules]), starts)

    def combine(self, distances: Tensor, amounts: Tensor) -> Tensor:
        return distances * amounts

    def omega(self, train: FactIndex, heads: Tensor, relations: Tensor, tails: Tensor) -> Tensor:
        """For the loss, whose tensors must have fixed shapes."""
        linked = train.holds(heads[..., None], self.neighbours[relations], tails[..., None])
        return self._factors(self.confidences[relations] * linked).prod(-1)

    def _factors(self, confidences: Any) -> Any:
        return 1 - self.strength * confidences
