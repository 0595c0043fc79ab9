"""The family ‖P h + r − P t‖, for a linear projection P that each member defines."""

from typing import ClassVar

import torch
from torch import Tensor

from transkg.graph.graph import HEAD, TAIL
from transkg.models.algebra import cubes, dot, length
from transkg.models.base import Rows, Scan
from transkg.models.embedding import Embedding
from transkg.models.scans import GridScan, ProjectionScan


class Translation(Embedding):
    relation_tables: ClassVar[tuple[str, ...]] = ("shift",)
    same_at_both_ends: ClassVar[bool] = False  # P is linear in the row, and ignores the side
    power = 2

    def project(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        return entity

    def embed(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        projected = self.project(entity, relation, side)
        return projected + relation["shift"] if side == HEAD else projected

    def compare(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        return length(head - tail, self.settings.norm)

    def formula(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        if not self.same_at_both_ends:
            return super().formula(head, relation, tail)
        gap = self.embed(head - tail, relation, HEAD)  # one projection instead of two
        return self.compare(gap, relation, gap.new_zeros(1))

    def penalty(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        projected = self.project(head, relation, HEAD), self.project(tail, relation, TAIL)
        return sum(map(self.cubes, (tail, *projected)), self.cubes(head))

    def cubes(self, x: Tensor) -> Tensor:
        return cubes(x)

    # In L2, with q the point where the answer e should land: f² = −2 (Pᵀq)·e + ‖Pe‖² + ‖q‖².

    @property
    def factorised(self) -> bool:
        return self.settings.norm == 2

    def pull_back(self, point: Tensor, relation: Rows, side: int) -> Tensor:
        """Pᵀq. Unless a member says otherwise, P is symmetric."""
        return self.project(point, relation, side)

    def squares(self, entities: Tensor) -> Tensor:
        """With `square_weights`, the two factors of ‖Pe‖²."""
        return dot(entities, entities)

    def square_weights(self, point: Tensor, relation: Rows, side: int) -> Tensor:
        return torch.ones_like(point[..., :1])

    def features(self, entities: Tensor) -> Tensor:
        return torch.cat([entities, self.squares(entities), torch.ones_like(entities[..., :1])], -1)

    def query(self, anchor: Tensor, relation: Rows, side: int) -> Tensor:
        shift = relation["shift"] if side == TAIL else -relation["shift"]
        point = self.project(anchor, relation, 1 - side) + shift
        pulled = self.pull_back(point, relation, side)
        weights = self.square_weights(point, relation, side)
        return torch.cat([-2 * pulled, weights, dot(point, point)], -1)


class MatrixTranslation(Translation):
    """Members whose P is a full matrix. ‖Pe‖² has no short factors, so their scan adds it."""

    grouped, factorised = True, False

    def pull_back(self, point: Tensor, relation: Rows, side: int) -> Tensor:
        origin = point.new_zeros(*point.shape[:-1], self.settings.dim)
        return torch.func.vjp(lambda e: self.project(e, relation, side), origin)[1](point)[0]

    def square_weights(self, point: Tensor, relation: Rows, side: int) -> Tensor:
        return torch.zeros_like(point[..., :1])

    def matrices(self, relations: Tensor, side: int) -> Tensor:
        """Each relation's P, which is what it makes of the identity."""
        identity = torch.eye(self.settings.dim, device=self.device)[None]
        return self.project(identity, self.relation_rows(relations[:, None], side), side).mT

    def scanner(self, questions: int, relations: Tensor | None = None) -> Scan:
        if self.settings.norm == 1:
            return GridScan(self, questions)
        return ProjectionScan(self, questions, relations)
