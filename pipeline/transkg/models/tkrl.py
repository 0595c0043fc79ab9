"""TKRL (Xie, Liu and Sun 2016): f = ‖M_rh h + r − M_rt t‖.

A slot's matrix is built from those of its type c₁ and the types above it, c₂, c₃, …: as the
weighted sum Σ β_i M_i (WHE), or as the product M₁M₂⋯ (RHE). Each is kept as M − I, from zero.
"""

from functools import reduce
from typing import Literal

import torch
from pydantic import Field
from torch import Tensor

from transkg.graph.graph import SLOTS
from transkg.graph.types import slot_chains
from transkg.models.base.algebra import transform
from transkg.models.base.embedding import Rows
from transkg.models.base.model import Kernel, Weights
from transkg.models.base.parameter import Parameter, constant
from transkg.models.families.matrix import MatrixKernel
from transkg.models.families.translation import Translation
from transkg.settings.base import Number, PositiveCount
from transkg.settings.run import SlotSource


class TKRL(Translation):
    class Settings(Translation.Settings):
        defaults = {"sampler": "typed_by_size"}
        by_recipe = {"softmax": {"sampler": "typed", "reverse": True}}
        slot_types: SlotSource = "declared"
        encoder: Literal["whe", "rhe"] = "whe"
        """`whe` is the weighted sum of the matrices, and `rhe` their product."""
        levels: PositiveCount = 3
        """How many levels of the type hierarchy count."""
        eta: Number = Field(default=0.1, gt=0, lt=1, description="a number above 0 and below 1")
        """In `whe`, a level weighs η / (1 − η) of the one below."""

    settings: Settings

    def buffers(self) -> Weights:
        """Both are (relations, 2, levels): each slot's rows of "matrix", and their weights β."""
        settings = self.settings
        chains = self.per_direction(slot_chains(self.graph, settings.levels, settings.slot_types))
        shares = (chains >= 0).float()  # a short chain is padded with -1
        if settings.encoder == "whe":  # β_i : β_i+1 = (1 − η) : η
            shares *= (settings.eta / (1 - settings.eta)) ** torch.arange(chains.shape[-1])
            shares /= shares.sum(-1, keepdim=True)
        _, rows = chains.where(chains >= 0, chains[..., :1]).unique(return_inverse=True)
        return {"chains": rows, "shares": shares}

    def parameters(self) -> dict[str, Parameter]:
        dim, chains = self.settings.dim, self.weights["chains"]
        index = {name: chains[:, side] for side, name in SLOTS.items()}
        return super().parameters() | {"matrix": Parameter((dim, dim), constant(0.0), index=index)}

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        """Each slot's matrix, less the identity."""
        shares = self.weights["shares"][relations]
        encode = _weighted_sum if self.settings.encoder == "whe" else _product
        return rows | {
            name: encode(rows[name], shares.select(-2, side)) for side, name in SLOTS.items()
        }

    def project(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        return entity + transform(relation[SLOTS[side]], entity)

    def kernel(self) -> Kernel | None:
        if self.settings.norm == 2:
            return MatrixKernel(self, same_at_both_ends=False)
        return super().kernel()


def _weighted_sum(changes: Tensor, shares: Tensor) -> Tensor:
    """Of (..., levels, dim, dim) matrices less the identity, by their (..., levels) shares."""
    return torch.einsum("...l,...lij->...ij", shares, changes)


def _product(changes: Tensor, shares: Tensor) -> Tensor:
    """Likewise, by (I + A)(I + B) − I = A + B + AB."""
    return reduce(lambda a, b: a + b + a @ b, (changes * shares[..., None, None]).unbind(-3))
