"""Models whose score is linear in the head and linear in the tail, such as DistMult."""

import torch
from torch import Tensor

from transkg.graph.graph import HEAD
from transkg.models.base.embedding import Embedding, Rows
from transkg.models.base.model import Kernel
from transkg.models.kernels.product import ProductKernel


class Bilinear(Embedding):
    """A member's `distance` is minus its score. It may add terms that lack the head or the tail."""

    class Settings(Embedding.Settings):
        recipes = ("softmax",)

    def kernel(self) -> Kernel | None:
        return AffineKernel(self)


class AffineKernel(ProductKernel):
    """f(e) = ∇f·e + f(0), so autograd gives the query vectors, and no model writes its own."""

    def candidate_vectors(self, entities: Tensor) -> Tensor:
        return torch.cat([entities, torch.ones_like(entities[..., :1])], -1)

    def query_vectors(self, anchor: Tensor, relation: Rows, side: int) -> Tensor:
        def distance(candidate: Tensor) -> Tensor:
            head, tail = (candidate, anchor) if side == HEAD else (anchor, candidate)
            return self.model.distance(head, relation, tail)

        at_zero, backward = torch.func.vjp(distance, torch.zeros_like(anchor))[:2]
        return torch.cat([*backward(torch.ones_like(at_zero)), at_zero[..., None]], -1)
