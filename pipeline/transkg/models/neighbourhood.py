"""TransRFT's relation neighbourhood: a fact is more plausible if a similar relation links its ends.

A relation n, forward or reversed, has confidence c = |n ∩ r| / (|n| + 1) over the entity pairs of
train. A distance is multiplied by ω = Π (1 − λc), over r's neighbours that link h to t in train.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from transkg.graph.graph import Graph
from transkg.graph.statistics import overlaps
from transkg.models.base import Model, Weights
from transkg.models.index import FactIndex, Pairs

NEIGHBOURS = 3


def mine(graph: Graph) -> Weights:
    """Each relation's closest neighbours. Spare places hold a confidence of 0."""
    shared, sizes = overlaps(graph, graph.distinct(graph.train))
    confidence = shared.data / (sizes[shared.col % len(sizes)] + 1)
    closeness = confidence * np.sqrt(shared.data / (sizes[shared.row] + 1))
    order = np.lexsort((shared.col, -closeness, shared.row))
    relations = shared.row[order]
    places = np.arange(len(order)) - np.searchsorted(relations, relations)
    kept = places < NEIGHBOURS

    neighbours = np.zeros((len(sizes), NEIGHBOURS), np.int64)
    confidences = np.zeros((len(sizes), NEIGHBOURS), np.float32)
    neighbours[relations[kept], places[kept]] = shared.col[order][kept]
    confidences[relations[kept], places[kept]] = confidence[order][kept]
    return {
        "neighbours": torch.from_numpy(neighbours),
        "confidences": torch.from_numpy(confidences),
    }


@dataclass(frozen=True)
class Neighbourhood:
    train: FactIndex
    neighbours: Tensor  # (relations, 3); n + R is n reversed
    confidences: Tensor  # (relations, 3)
    strength: float  # λ

    @classmethod
    def of(cls, model: Model) -> "Neighbourhood | None":
        """The one stored with the model, if it has any."""
        if "neighbours" not in model.weights:
            return None
        neighbours, confidences = model.weights["neighbours"], model.weights["confidences"]
        return cls(model.train_index, neighbours, confidences, float(model.weights["strength"]))

    def omega(self, heads: Tensor, relations: Tensor, tails: Tensor) -> Tensor:
        linked = self.train.holds(heads[..., None], self.neighbours[relations], tails[..., None])
        return (1 - self.strength * self.confidences[relations] * linked).prod(-1)

    def factors(self, facts: Tensor, side: int, among: range) -> Iterator[tuple[Pairs, Tensor]]:
        """For each neighbour, the candidates for `side` that it links, and its factor in their ω."""
        heads, relations, tails = facts.unbind(1)
        for neighbours, confidences in zip(
            self.neighbours[relations].T, self.confidences[relations].T, strict=True
        ):
            linked = self.train.answers(torch.stack([heads, neighbours, tails], 1), side, among)
            yield linked, (1 - self.strength * confidences)[linked.questions]


def weighted_distances(
    model: Model, neighbourhood: Neighbourhood | None, facts: Tensor, side: int
) -> Tensor:
    distances = model.distances(facts, side)
    return distances * neighbourhood.omega(*facts.unbind(1)) if neighbourhood else distances
