"""DistMult (Yang et al. 2015): f = −Σ h·r·t."""

import torch
from torch import Tensor

from transkg.graph.graph import HEAD
from transkg.models.algebra import cubes
from transkg.models.base import Rows, Weights
from transkg.models.bilinear import Bilinear


class DistMult(Bilinear):
    relation_tables = ("scale",)

    def initial_weights(self) -> Weights:
        return super().initial_weights() | {
            "scale": torch.ones(self.relation_count, self.settings.dim)
        }

    def embed(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        return entity * relation["scale"] if side == HEAD else entity

    def penalty(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        return cubes(head) + cubes(relation["scale"]) + cubes(tail)
