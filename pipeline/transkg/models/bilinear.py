"""The family −embed(h)·embed(t), where `embed` is affine in the entity."""

import torch
from torch import Tensor

from transkg.graph.graph import HEAD
from transkg.models.base import Rows
from transkg.models.embedding import Embedding


class Bilinear(Embedding):
    factorised = True

    def compare(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        return -(head * tail).sum(-1)

    def features(self, entities: Tensor) -> Tensor:
        return torch.cat([entities, torch.ones_like(entities[..., :1])], -1)

    def query(self, anchor: Tensor, relation: Rows, side: int) -> Tensor:
        """f(e) = ∇f·e + f(0), so autograd gives the query and no member writes its own."""

        def distance(candidate: Tensor) -> Tensor:
            ends = (candidate, anchor) if side == HEAD else (anchor, candidate)
            return self.formula(ends[0], relation, ends[1])

        at_zero, backward = torch.func.vjp(distance, torch.zeros_like(anchor))[:2]
        return torch.cat([*backward(torch.ones_like(at_zero)), at_zero[..., None]], -1)
