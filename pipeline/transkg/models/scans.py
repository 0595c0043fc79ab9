"""The ways in which an embedding model sets questions against all entities."""

from abc import ABC, abstractmethod
from functools import cache
from typing import TYPE_CHECKING, ClassVar

import torch
from torch import Tensor

from transkg.compiling import FUSED, Compiled, any_length, worthwhile
from transkg.graph.graph import HEAD
from transkg.models.algebra import dot, packed, products
from transkg.models.base import Estimates, Rows, Tiles

if TYPE_CHECKING:
    from transkg.models.embedding import Embedding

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


class RelationScan(ABC):
    """For a model whose candidates must be embedded anew for each relation."""

    power: ClassVar[int]

    def __init__(self, model: "Embedding") -> None:
        self.model = model

    def __call__(self, facts: Tensor, side: int) -> Tiles:
        model, groups = self.model, []
        relations, counts = facts[:, 1].unique_consecutive(return_counts=True)
        anchors = model.rows("entity", facts[:, 2 - 2 * side]).split(counts.tolist())
        for some, number in zip(anchors, relations, strict=True):
            relation = model.relation_rows(number[None], side)
            groups.append((model.embed(some, relation, 1 - side), relation))

        def tile(among: range) -> Estimates:
            candidates = model.weights["entity"][among.start : among.stop]
            parts = zip(*(self.scan(*group, candidates, side) for group in groups), strict=True)
            values, errors = (torch.cat(each) if len(groups) > 1 else each[0] for each in parts)
            return Estimates(values, errors, self.power)

        return tile

    @abstractmethod
    def scan(
        self, anchors: Tensor, relation: Rows, candidates: Tensor, side: int
    ) -> tuple[Tensor, Tensor]:
        """Values and errors, for anchors that are already embedded."""


class EuclideanScan(RelationScan):
    """Where `compare` is the L2 distance: ‖a − c‖² = ‖a‖² − 2 a·c + ‖c‖²."""

    power = 2

    def scan(
        self, anchors: Tensor, relation: Rows, candidates: Tensor, side: int
    ) -> tuple[Tensor, Tensor]:
        candidates = self.model.embed(candidates, relation, side)
        ours, theirs = dot(anchors, anchors), torch.linalg.vector_norm(candidates, dim=-1).square()
        values = products(-2 * anchors, candidates).add_(ours).add_(theirs)
        return values, 2 * ROUNDING * (ours[:, 0] + theirs.max())


class GridScan(RelationScan):
    """By `compare` itself, which compiling turns into one loop with no intermediates."""

    power = 1

    def __init__(self, model: "Embedding", questions: int) -> None:
        super().__init__(model)
        large = questions * model.weights["entity"].numel() > COMPILE_ABOVE
        self.compiled = worthwhile(model.settings.compile, large)
        if self.compiled:
            self.embed = model.embed if model.grouped else Compiled(model.embed, FUSED)
            self.compare = Compiled(self._compare, FUSED)

    def scan(
        self, anchors: Tensor, relation: Rows, candidates: Tensor, side: int
    ) -> tuple[Tensor, Tensor]:
        if self.compiled and len(candidates) > 1:
            candidates = self.embed(any_length(candidates), relation, side)
            several = anchors.repeat(2, 1) if len(anchors) == 1 else anchors  # 1 would recompile
            values = self.compare(any_length(several), relation, any_length(candidates), side)[
                : len(anchors)
            ]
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
