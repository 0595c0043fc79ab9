"""ComplEx (Trouillon et al. 2016): f = −Re Σ h·r·conj(t), with N3 as in Lacroix et al. 2018.

A vector is `dim` complex numbers: the real parts, then the imaginary parts.
"""

import torch
from torch import Tensor

from transkg.graph.graph import HEAD
from transkg.models.algebra import complex_cubes, complex_product, random_directions
from transkg.models.base import Rows, Weights
from transkg.models.bilinear import Bilinear


class ComplEx(Bilinear):
    relation_tables = ("scale",)

    def initial_weights(self) -> Weights:
        ones = torch.ones(self.relation_count, self.settings.dim)
        return {
            "entity": random_directions(len(self.graph.entities), 2 * self.settings.dim),
            "scale": torch.cat([ones, 0 * ones], -1),
        }

    def embed(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        return complex_product(entity, relation["scale"]) if side == HEAD else entity

    def penalty(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        return complex_cubes(head) + complex_cubes(relation["scale"]) + complex_cubes(tail)
