"""Kernels that give all distances as one matrix product, in ranking and in the softmax loss."""

from abc import abstractmethod
from functools import cache
from typing import ClassVar

import torch
from torch import Tensor

from transkg.compiling.torch_private import packed, products
from transkg.graph.graph import ANCHOR
from transkg.models.base.algebra import dot
from transkg.models.base.embedding import Embedding, Rows
from transkg.models.base.model import Kernel, Scan, Tile, Tiles
from transkg.models.kernels.pairwise import ROUNDING

KEPT_BYTES = 2**29  # of entities whose vectors are kept; those of more are made anew for each tile


class ProductKernel(Kernel):
    """For a model in which distance ** power = query vector · candidate vector."""

    power: ClassVar[int] = 1

    def __init__(self, model: Embedding) -> None:
        self.model = model

    @abstractmethod
    def candidate_vectors(self, entities: Tensor) -> Tensor:
        """(candidates, k), from rows of "entity"."""

    @abstractmethod
    def query_vectors(self, anchor: Tensor, relation: Rows, side: int) -> Tensor:
        """(..., k), for queries that ask for `side`."""

    def other_query_vectors(self, anchor: Tensor, relation: Rows, side: int) -> list[Tensor]:
        """Each (..., k), if the distance takes further products with the candidate's vector."""
        return []

    def combined(self, first: Tensor, *others: Tensor) -> Tensor:
        """distance ** power, from a candidate's products with the query's vectors."""
        return first

    def all_query_vectors(self, anchor: Tensor, relation: Rows, side: int) -> Tensor:
        """(..., vectors, k)"""
        others = self.other_query_vectors(anchor, relation, side)
        vectors = torch.broadcast_tensors(self.query_vectors(anchor, relation, side), *others)
        return torch.stack(vectors, -2)

    def scan(self, queries: int, relations: Tensor | None = None) -> Scan:
        model, entities = self.model, self.model.weights["entity"]

        def new_vectors(candidates: range) -> tuple[Tensor, Tensor]:
            found = self.candidate_vectors(entities[candidates.start : candidates.stop])
            return packed(found, min(queries, 1024)), found.abs().amax(0)

        vectors = cache(new_vectors) if entities.nbytes < KEPT_BYTES else new_vectors

        def tiles(triples: Tensor, side: int) -> Tiles:
            def query_vectors(some: Tensor, relation: Rows) -> Tensor:
                anchors = model.rows("entity", some[..., ANCHOR[side]])
                return self.all_query_vectors(anchors, relation, side)

            asked = [
                each.contiguous() for each in model.for_each(triples, side, query_vectors).unbind(1)
            ]
            sizes = ROUNDING * asked[0].abs()

            def tile(candidates: range) -> Tile:
                found, largest = vectors(candidates)
                values = self.combined(*(products(each, found) for each in asked))
                return Tile(values, sizes @ largest, self.power)

            return tile

        return tiles


class EuclideanKernel(ProductKernel):
    """For the distance ‖q − P e‖₂, where a candidate e should land on a point q and P is linear:

    distance² = −2 (Pᵀq)·e + ‖Pe‖² + ‖q‖². As it stands, P is the identity.
    """

    power = 2

    @abstractmethod
    def target(self, anchor: Tensor, relation: Rows, side: int) -> Tensor:
        """q"""

    def adjoint(self, target: Tensor, relation: Rows, side: int) -> Tensor:
        """Pᵀq"""
        return target

    def squares(self, entities: Tensor) -> Tensor:
        """(candidates, m). Its product with the (..., m) `square_weights` is ‖Pe‖²."""
        return dot(entities, entities)

    def square_weights(self, target: Tensor, relation: Rows, side: int) -> Tensor:
        return torch.ones_like(target[..., :1])

    def candidate_vectors(self, entities: Tensor) -> Tensor:
        return torch.cat([entities, self.squares(entities), torch.ones_like(entities[..., :1])], -1)

    def query_vectors(self, anchor: Tensor, relation: Rows, side: int) -> Tensor:
        q = self.target(anchor, relation, side)
        parts = -2 * self.adjoint(q, relation, side), self.square_weights(q, relation, side)
        return torch.cat([*parts, dot(q, q)], -1)
