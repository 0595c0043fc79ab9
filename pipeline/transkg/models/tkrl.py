"""TKRL (Xie, Liu and Sun 2016): f = ‖M_rh h + r − M_rt t‖.

A slot's matrix is built from those of its type c₁ and the types above it, c₂, c₃, …: as the
weighted sum Σ β_i M_i (WHE), or as the product M₁M₂⋯ (RHE). Each is kept as M − I, from zero.
"""

from functools import reduce

import torch
from torch import Tensor

from transkg.graph.graph import SLOTS
from transkg.graph.types import slot_chains
from transkg.models.algebra import transform
from transkg.models.base import Rows, Weights
from transkg.models.embedding import Place
from transkg.models.translation import MatrixTranslation


class TKRL(MatrixTranslation):
    def initial_weights(self) -> Weights:
        settings = self.settings
        chains = torch.from_numpy(slot_chains(self.graph, settings.levels)).repeat(
            1 + self.sided, 1, 1
        )
        shares = (chains >= 0).float()  # a short chain is padded with -1
        if settings.encoder == "whe":  # β_i : β_i+1 = (1 − η) : η
            shares *= (settings.eta / (1 - settings.eta)) ** torch.arange(
                chains.shape[-1], device="cpu"
            )
            shares /= shares.sum(-1, keepdim=True)
        types, chains = chains.where(chains >= 0, chains[..., :1]).unique(return_inverse=True)
        matrices = torch.zeros(len(types), settings.dim, settings.dim)
        return super().initial_weights() | {"matrix": matrices, "chains": chains, "shares": shares}

    def places(self, relations: Tensor) -> dict[str, Place]:
        chains = self.weights["chains"]
        matrices = {name: Place("matrix", chains[relations, side]) for side, name in SLOTS.items()}
        return super().places(relations) | matrices

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        shares = self.weights["shares"][relations][..., None, None]
        return rows | {name: rows[name] * shares.select(-4, side) for side, name in SLOTS.items()}

    def project(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        changes = relation[SLOTS[side]]
        if self.settings.encoder == "whe":
            return entity + transform(changes.sum(-3), entity)
        return reduce(lambda x, change: x + transform(change, x), changes.unbind(-3)[::-1], entity)
