"""The ways in which an embedding model sets questions against all entities."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

import torch
from torch import Tensor

from transkg.compiling import FUSED, Compiled, any_length, worthwhile
from transkg.graph.graph import HEAD
from transkg.models.algebra import dot, products
from transkg.models.base import Estimates, Rows

if TYPE_CHECKING:
    from transkg.models.embedding import Embedding

ROUNDING = 2e-6  # of a float32 sum, relative to the sum of its terms' sizes
EAGER_NUMBERS = {"cpu": 2**18, "cuda": 2**26}  # in each intermediate of an uncompiled formula
COMPILE_ABOVE = 2e10  # questions × entities × dim, which take as long eagerly as compiling does


class ProductScan:
    """All distances as one matrix product."""

    def __init__(self, model: "Embedding") -> None:
        self.model = model
        self.features = model.features(model.weights["entity"])
        self.largest = self.features.abs().amax(0)

    def __call__(self, facts: Tensor, side: int, among: range) -> Estimates:
        model = self.model
        relation = model.relation_rows(facts[:, 1], side)
        query = model.query(model.rows("entity", facts[:, 2 - 2 * side]), relation, side)
        values = model.match(query, relation, self.features[among.start : among.stop])
        return Estimates(values, ROUNDING * (query.abs() @ self.largest), model.power)


class RelationScan(ABC):
    """For a model whose candidates must be embedded anew for each relation."""

    power: ClassVar[int]

    def __init__(self, model: "Embedding") -> None:
        self.model = model

    def __call__(self, facts: Tensor, side: int, among: range) -> Estimates:
        model, parts = self.model, []
        candidates = model.weights["entity"][among.start : among.stop]
        relations, counts = facts[:, 1].unique_consecutive(return_counts=True)
        anchors = model.rows("entity", facts[:, 2 - 2 * side]).split(counts.tolist())
        for some, number in zip(anchors, relations, strict=True):
            relation = model.relation_rows(number[None], side)
            parts.append(
                self.scan(model.embed(some, relation, 1 - side), relation, candidates, side)
            )
        values, errors = (
            torch.cat(each) if len(parts) > 1 else each[0] for each in zip(*parts, strict=True)
        )
        return Estimates(values, errors, self.power)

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
            self.embed, self.compare = Compiled(model.embed, FUSED), Compiled(self._compare, FUSED)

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
            size = max(1, EAGER_NUMBERS[anchors.device.type] // candidates.numel())
            values = torch.cat(
                [self._compare(few, relation, candidates, side) for few in anchors.split(size)]
            )
        return values, ROUNDING * torch.maximum(values.amax(1), -values.amin(1))

    def _compare(self, anchors: Tensor, relation: Rows, candidates: Tensor, side: int) -> Tensor:
        if side == HEAD:
            return self.model.compare(candidates[None], relation, anchors[:, None])
        return self.model.compare(anchors[:, None], relation, candidates[None])
