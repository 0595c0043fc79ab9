"""Semantic Matching Energy, linear (Bordes et al. 2014).

f = −(W₁h + W₂r + b)·(W₃t + W₄r + b′). Each table holds the head's part, then the tail's.
"""

import torch
from torch import Tensor

from transkg.models.algebra import identities, random_directions, transform
from transkg.models.base import Rows, Weights
from transkg.models.bilinear import Bilinear


class SMELinear(Bilinear):
    relation_tables = ("relation",)
    common_tables = ("entity_maps", "relation_maps", "biases")

    def initial_weights(self) -> Weights:
        dim = self.settings.dim
        return super().initial_weights() | {
            "entity_maps": identities(2, dim, dim)[None],
            "relation_maps": random_directions(1, 2, dim, dim),
            "biases": torch.zeros(1, 2, dim),
        }

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        offsets = transform(rows["relation_maps"], rows["relation"][..., None, :]) + rows["biases"]
        return {"maps": rows["entity_maps"], "offsets": offsets}

    def embed(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        return (
            transform(relation["maps"][..., side, :, :], entity) + relation["offsets"][..., side, :]
        )
