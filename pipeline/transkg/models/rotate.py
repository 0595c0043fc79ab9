"""RotatE (Sun et al. 2019): f = ‖h∘r − t‖, where each r_i = exp(iθ_i) is a rotation.

A vector is `dim` complex numbers: the real parts, then the imaginary parts. `norm: 1` sums the
moduli, as the paper does.
"""

import torch
from torch import Tensor

from transkg.graph.graph import HEAD
from transkg.models.algebra import (
    complex_cubes,
    complex_product,
    dot,
    length,
    random_directions,
    root,
)
from transkg.models.base import Rows, Weights
from transkg.models.embedding import Embedding


class RotatE(Embedding):
    relation_tables = ("angle",)
    power = 2

    def initial_weights(self) -> Weights:
        return {
            "entity": random_directions(len(self.graph.entities), 2 * self.settings.dim),
            "angle": torch.pi * (2 * torch.rand(self.relation_count, self.settings.dim) - 1),
        }

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        return {"rotation": torch.cat([rows["angle"].cos(), rows["angle"].sin()], -1)}

    def embed(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        return complex_product(entity, relation["rotation"]) if side == HEAD else entity

    def compare(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        if self.settings.norm == 2:
            return length(head - tail, 2)
        real, imag = (h - t for h, t in zip(head.chunk(2, -1), tail.chunk(2, -1), strict=True))
        return root(real * real + imag * imag).sum(-1)

    def rate(self, table: str) -> float:
        # A step in θ moves h_i by only |h_i|², about 1 / dim.
        return self.settings.dim if table == "angle" else 1.0

    def adagrad_rate(self, table: str) -> float:
        return self.rate(table) ** 0.5

    def penalty(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        return complex_cubes(head) + complex_cubes(tail)

    # In L2 a rotation keeps lengths, so it can be undone on the tail: f² = −2 q·e + ‖e‖² + ‖q‖².

    @property
    def factorised(self) -> bool:
        return self.settings.norm == 2

    def features(self, entities: Tensor) -> Tensor:
        return torch.cat(
            [entities, dot(entities, entities), torch.ones_like(entities[..., :1])], -1
        )

    def query(self, anchor: Tensor, relation: Rows, side: int) -> Tensor:
        cos, sin = relation["rotation"].chunk(2, -1)
        point = complex_product(anchor, torch.cat([cos, -sin if side == HEAD else sin], -1))
        return torch.cat([-2 * point, torch.ones_like(point[..., :1]), dot(point, point)], -1)
