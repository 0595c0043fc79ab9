"""The Neural Tensor Network (Socher et al. 2013): f = −u_rᵀ tanh(hᵀW_r t + V_r[h; t] + b_r).

A slice of W, V and b is one matrix between [h; 1] and [t; 1]: W, bordered by V's halves and b.
"""

import torch
from torch import Generator, Tensor
from torch.nn.functional import pad

from transkg.graph.graph import HEAD
from transkg.models.base.algebra import transform
from transkg.models.base.embedding import Embedding, Rows
from transkg.models.base.model import Kernel
from transkg.models.base.parameter import Parameter, Shape, constant, gaussian
from transkg.models.kernels.pairwise import PairwiseKernel
from transkg.settings.base import PositiveCount


class NTN(Embedding):
    class Settings(Embedding.Settings):
        recipes = ("adversarial",)
        slices: PositiveCount = 2
        """How many slices a relation's tensor has."""

    settings: Settings

    def parameters(self) -> dict[str, Parameter]:
        dim, slices = self.settings.dim, self.settings.slices

        def faint_similarity(shape: Shape, generator: Generator) -> Tensor:
            """A strong h·t would rank the query's own entity first for good."""
            similarity = pad(torch.eye(dim) / 10, (0, 1, 0, 1)).repeat(slices, 1)
            return similarity + gaussian(shape, generator) / dim

        return {
            "entity": Parameter(dim),
            "tensor": Parameter((slices * (dim + 1), dim + 1), faint_similarity),
            "output": Parameter(slices, constant(20 / slices)),
        }

    def distance(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        return self.output(
            transform(relation["tensor"], _bordered(head)), relation, _bordered(tail)
        )

    def output(self, head_slices: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        hidden = transform(head_slices.unflatten(-1, (self.settings.slices, -1)), tail)
        return -(relation["output"] * hidden.tanh()).sum(-1)

    def kernel(self) -> Kernel | None:
        return _Kernel(self)


def _bordered(entity: Tensor) -> Tensor:
    return pad(entity, (0, 1), value=1.0)


class _Kernel(PairwiseKernel):
    model: NTN

    def embed(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        bordered = _bordered(entity)
        return transform(relation["tensor"], bordered) if side == HEAD else bordered

    def compare(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        return self.model.output(head, relation, tail)
