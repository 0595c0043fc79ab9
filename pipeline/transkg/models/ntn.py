"""The Neural Tensor Network (Socher et al. 2013): f = −u_rᵀ tanh(hᵀW_r t + V_r[h; t] + b_r).

A slice of W, V and b is one matrix between [h; 1] and [t; 1]: W, bordered by V's halves and b.
"""

import torch
from torch import Tensor
from torch.nn.functional import pad

from transkg.graph.graph import HEAD
from transkg.models.algebra import transform
from transkg.models.base import Rows, Weights
from transkg.models.embedding import Embedding


class NTN(Embedding):
    relation_tables = ("tensor", "output")
    grouped = True

    def initial_weights(self) -> Weights:
        dim, slices = self.settings.dim, self.settings.slices
        # A faint h·t to start from. A strong one would rank the entity itself first for good.
        similarity = pad(torch.eye(dim) / 10, (0, 1, 0, 1))
        tensor = similarity + torch.randn(self.relation_count, slices, dim + 1, dim + 1) / dim
        output = torch.full((self.relation_count, slices), 20 / slices)
        return super().initial_weights() | {"tensor": tensor.flatten(1, 2), "output": output}

    def embed(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        bordered = pad(entity, (0, 1), value=1.0)
        return transform(relation["tensor"], bordered) if side == HEAD else bordered

    def compare(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        slices = transform(head.unflatten(-1, (self.settings.slices, -1)), tail)
        return -(relation["output"] * slices.tanh()).sum(-1)
