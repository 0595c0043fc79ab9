"""Semantic Matching Energy, bilinear (Bordes et al. 2014).

f = −((W ×₃ r)h + b)·((W′ ×₃ r)t + b′).
"""

import torch
from torch import Tensor

from transkg.models.algebra import identities, onto_sphere, transform
from transkg.models.base import Rows, Weights
from transkg.models.bilinear import Bilinear

TENSORS = ("head_tensor", "tail_tensor")


class SMEBilinear(Bilinear):
    relation_tables = ("relation",)
    common_tables = (*TENSORS, "biases")
    grouped = True

    def initial_weights(self) -> Weights:
        """Every W ×₃ r starts near the identity."""
        dim = self.settings.dim
        slices = self.settings.relation_dim or dim
        vectors = onto_sphere(1 + torch.randn(self.relation_count, slices) / 2)
        tensors = {
            name: (identities(slices, dim, dim) + torch.randn(1, slices, dim, dim) / dim**0.5)
            / slices**0.5
            for name in TENSORS
        }
        return (
            super().initial_weights()
            | tensors
            | {"relation": vectors, "biases": torch.zeros(1, 2, dim)}
        )

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        return rows | {
            name: torch.einsum("...k,...kij->...ij", rows["relation"], rows[name])
            for name in TENSORS
        }

    def embed(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        return transform(relation[TENSORS[side]], entity) + relation["biases"][..., side, :]

    def rate(self, table: str) -> Tensor | float:
        # What sets a relation apart is a sliver of the batch's mean gradient on the shared tables,
        # so they need a far higher rate. The wider the margin, the less of that they can bear.
        settings, usual = self.settings, super().rate(table)
        if settings.recipe != "margin" or settings.shared_rows == "sum":
            return usual
        highest = 3 if table == "relation" else min(settings.dim, 100)
        return max(float(usual), highest / max(1, 8 * settings.margin) ** 2)

    def adagrad_rate(self, table: str) -> float:
        return 1 / self.settings.dim if table in TENSORS else super().adagrad_rate(table)
