"""KR-EAR (Lin, Liu and Sun 2016): relations and attributes are modelled apart.

A relation whose tails come from a small closed set is an attribute. Its value v scores
‖tanh(W_a e + b_a) − v‖, less a bonus for how often v goes with e's other attributes in train.
Every other relation is TransE's.
"""

from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from transkg.graph.attributes import Correlations, attributes
from transkg.graph.graph import HEAD
from transkg.models.base.algebra import length, transform
from transkg.models.base.embedding import Rows
from transkg.models.base.model import Kernel, Scan, Tile, Tiles, Weights
from transkg.models.base.parameter import Parameter, identities
from transkg.models.families.translation import ProjectingKernel, Translation
from transkg.settings.base import Count, NonNegative


class KREAR(Translation):
    class Settings(Translation.Settings):
        attribute_values: Count = 50
        """An attribute has at most this many values."""
        correlation: NonNegative = 0.1
        """The weight of the correlation between attributes."""

    settings: Settings

    def buffers(self) -> Weights:
        """Each attribute's row of "matrix", from 1. Other relations have row 0, which goes unused."""
        chosen = attributes(self.graph, self.settings.attribute_values)
        return {"attribute": self.per_direction(chosen.cumsum() * chosen)}

    def parameters(self) -> dict[str, Parameter]:
        dim, index = self.settings.dim, {"matrix": self.weights["attribute"]}
        return super().parameters() | {"matrix": Parameter((dim, dim), identities, index=index)}

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        return rows | {"is_attribute": self.weights["attribute"][relations, None] > 0}

    def expected_tail(self, head: Tensor, relation: Rows) -> Tensor:
        classified = (transform(relation["matrix"], head) + relation["shift"]).tanh()
        return classified.where(relation["is_attribute"], head + relation["shift"])

    def distance(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        return length(self.expected_tail(head, relation) - tail, self.settings.norm)

    # As in the paper, the correlation is a factor of its own, which no vector takes part in.

    @cached_property
    def correlations(self) -> Correlations:
        chosen = self.weights["attribute"][: len(self.graph.relations)] > 0
        return Correlations(self.graph, chosen.cpu().numpy())

    def bonus(self, correlations: np.ndarray) -> Tensor:
        return self.settings.correlation * torch.from_numpy(correlations).to(self.device)

    def distances(self, triples: Tensor, side: int) -> Tensor:
        bonus = self.bonus(self.correlations.of(triples.cpu().numpy()))
        return super().distances(triples, side) - bonus

    def kernel(self) -> Kernel | None:
        return _Kernel(self)


class _Kernel(ProjectingKernel):
    model: KREAR

    def embed(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        if side == HEAD and relation["is_attribute"].any():
            return self.model.expected_tail(entity, relation)
        return super().embed(entity, relation, side)

    def scan(self, queries: int, relations: Tensor | None = None) -> Scan:
        model, embedded = self.model, super().scan(queries)

        def with_bonus(triples: Tensor, side: int, tiles: Tiles, candidates: range) -> Tile:
            tile = tiles(candidates)
            rows, found = model.correlations.against(triples.cpu().numpy(), side, candidates)
            tile.values[rows] -= model.bonus(found)
            return tile

        return lambda triples, side: partial(with_bonus, triples, side, embedded(triples, side))
