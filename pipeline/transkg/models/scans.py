"""The ways in which an embedding model sets questions against all entities."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from transkg.compiling import FUSED, Compiled, any_length, worthwhile
from transkg.graph.graph import HEAD
from transkg.models.algebra import packed, products
from transkg.models.base import Estimates, Rows, Tiles

if TYPE_CHECKING:
    from transkg.models.embedding import Embedding
    from transkg.models.translation import Translation

ROUNDING = 2e-6  # of a float32 sum, relative to the sum of its terms' sizes
KEPT_FEATURES = 2**29  # bytes of entities; the features of more are made anew for each tile
EAGER_NUMBERS = {"cpu": 2**19, "cuda": 2**26}  # in each intermediate of an uncompiled formula
COMPILE_ABOVE = 5e10  # questions × entities × dim, which take as long eagerly as compiling does


class ProductScan:
    """All distances as one matrix product."""

    def __init__(self, model: "Embedding", questions: int) -> None:
        self.model = model
        kept = model.weights["entity"].nbytes < KEPT_FEATURES

        def features(among: range) -> tuple[Tensor, Tensor]:
            found = model.features(model.weights["entity"][among.start : among.stop])
            return packed(found, min(questions, 1024)), found.abs().amax(0)

        self.features = cache(features) if kept else features

    def __call__(self, facts: Tensor, side: int) -> Tiles:
        model = self.model
        relation = model.relation_rows(facts[:, 1], side)
        query = model.query(model.rows("entity", facts[:, 2 - 2 * side]), relation, side)
        sizes = ROUNDING * query.abs()

        def tile(among: range) -> Estimates:
            features, largest = self.features(among)
            return Estimates(model.match(query, relation, features), sizes @ largest, model.power)

        return tile


def _by_relation(
    model: "Embedding", facts: Tensor, side: int
) -> Iterator[tuple[int, Rows, Tensor]]:
    """Each relation of a block, its rows, and its questions' anchors."""
    relations, counts = facts[:, 1].unique_consecutive(return_counts=True)
    anchors = model.rows("entity", facts[:, 2 - 2 * side]).split(counts.tolist())
    for number, some in zip(relations, anchors, strict=True):
        yield int(number), model.relation_rows(number[None], side), some


class ProjectionScan:
    """For an L2 translation with a matrix: f² = −2 (Pᵀq)·e + ‖q‖² + ‖Pe‖², where q is the point at
    which the answer should land. Only the last term takes a pass over the entities per relation."""

    def __init__(self, model: "Translation", questions: int) -> None:
        self.model, self.product = model, ProductScan(model, questions)
        self.squares: dict[tuple[int, int, range], Tensor] = {}

    def __call__(self, facts: Tensor, side: int) -> Tiles:
        groups = list(_by_relation(self.model, facts, side))
        query = torch.cat([self.model.query(some, relation, side) for _, relation, some in groups])
        sizes = [len(some) for *_, some in groups]

        def tile(among: range) -> Estimates:
            features, largest = self.product.features(among)
            values, errors = products(query, features), query.abs() @ largest
            for (number, relation, _), rows, error in zip(
                groups, values.split(sizes), errors.split(sizes), strict=True
            ):
                rows += (squares := self._squares(number, relation, side, among))
                error += squares.max()
            return Estimates(values, 2 * ROUNDING * errors, power=2)

        return tile

    def _squares(self, number: int, relation: Rows, side: int, among: range) -> Tensor:
        """Kept, as far as there is room, for later blocks and for the other side."""
        model = self.model
        key = number, HEAD if model.same_at_both_ends and not model.sided else side, among
        if (squares := self.squares.get(key)) is None:
            projected = model.project(
                model.weights["entity"][among.start : among.stop], relation, side
            )
            squares = torch.linalg.vector_norm(projected, dim=-1).square()
            if len(self.squares) * squares.nbytes < KEPT_FEATURES / 2:
                self.squares[key] = squares
        return squares


class GridScan:
    """By `compare` itself, which compiling turns into one loop with no intermediates."""

    def __init__(self, model: "Embedding", questions: int) -> None:
        self.model, large = model, questions * model.weights["entity"].numel() > COMPILE_ABOVE
        self.compiled = worthwhile(model.settings.compile, large)
        if self.compiled:
            self.embed = model.embed if model.grouped else Compiled(model.embed, FUSED)
            self.compare = Compiled(self._compare, FUSED)

    def __call__(self, facts: Tensor, side: int) -> Tiles:
        model = self.model
        groups = [
            (model.embed(anchors, relation, 1 - side), relation)
            for _, relation, anchors in _by_relation(model, facts, side)
        ]

        def tile(among: range) -> Estimates:
            candidates = model.weights["entity"][among.start : among.stop]
            parts = zip(*(self.scan(*group, candidates, side) for group in groups), strict=True)
            values, errors = (torch.cat(each) if len(groups) > 1 else each[0] for each in parts)
            return Estimates(values, errors)

        return tile

    def scan(
        self, anchors: Tensor, relation: Rows, candidates: Tensor, side: int
    ) -> tuple[Tensor, Tensor]:
        if self.compiled and len(candidates) > 1:
            candidates = self.embed(any_length(candidates), relation, side)
            several = anchors.repeat(2, 1) if len(anchors) == 1 else anchors  # 1 would recompile
            values = self.compare(any_length(several), relation, any_length(candidates), side)
            values = values[: len(anchors)]
        else:
            candidates = self.model.embed(candidates, relation, side)
            numbers = EAGER_NUMBERS[anchors.device.type] // candidates.shape[1]
            some = candidates.split(max(1, numbers // min(len(anchors), 8)))
            rows = [
                torch.cat([self._compare(few, relation, each, side) for each in some], 1)
                for few in anchors.split(max(1, numbers // len(some[0])))
            ]
            values = torch.cat(rows)
        return values, ROUNDING * torch.maximum(values.amax(1), -values.amin(1))

    def _compare(self, anchors: Tensor, relation: Rows, candidates: Tensor, side: int) -> Tensor:
        if side == HEAD:
            return self.model.compare(candidates[None], relation, anchors[:, None])
        return self.model.compare(anchors[:, None], relation, candidates[None])
