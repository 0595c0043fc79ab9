"""The two ways in which an embedding model sets questions against all entities."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor

from transkg.compiling import FUSED, Compiled, any_length, worthwhile
from transkg.graph.graph import HEAD
from transkg.models.base import Estimates, Rows

if TYPE_CHECKING:
    from transkg.models.embedding import Embedding

ROUNDING = 2e-6  # of a float32 sum, relative to the sum of its terms' sizes
EAGER_NUMBERS = {"cpu": 2**18, "cuda": 2**26}  # in each intermediate of an uncompiled formula
COMPILE_ABOVE = 5e9  # questions × entities × dim, at which compiling repays its wait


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


class GridScan:
    """All distances by the formula. Candidates are embedded once for a relation's questions."""

    def __init__(self, model: "Embedding", questions: int) -> None:
        self.model = model
        large = questions * model.weights["entity"].numel() > COMPILE_ABOVE
        self.compiled = worthwhile(model.settings.compile, large)
        if self.compiled:
            self.embed, self.compare = Compiled(model.embed, FUSED), Compiled(self._compare, FUSED)

    def __call__(self, facts: Tensor, side: int, among: range) -> Estimates:
        model = self.model
        candidates = model.weights["entity"][among.start : among.stop]
        relations, counts = facts[:, 1].unique_consecutive(return_counts=True)
        anchors = model.rows("entity", facts[:, 2 - 2 * side]).split(counts.tolist())
        grids = [
            self._grid(anchor, model.relation_rows(relation[None], side), candidates, side)
            for anchor, relation in zip(anchors, relations, strict=True)
        ]
        values = torch.cat(grids) if len(grids) > 1 else grids[0]
        return Estimates(values, ROUNDING * torch.maximum(values.amax(1), -values.amin(1)))

    def _grid(self, anchors: Tensor, relation: Rows, candidates: Tensor, side: int) -> Tensor:
        anchors = self.model.embed(anchors, relation, 1 - side)
        if self.compiled and len(candidates) > 1:
            candidates = self.embed(any_length(candidates), relation, side)
            several = anchors.repeat(2, 1) if len(anchors) == 1 else anchors  # 1 would recompile
            grid = self.compare(any_length(several), relation, any_length(candidates), side)
            return grid[: len(anchors)]
        candidates = self.model.embed(candidates, relation, side)
        size = max(1, EAGER_NUMBERS[anchors.device.type] // candidates.numel())
        return torch.cat(
            [self._compare(few, relation, candidates, side) for few in anchors.split(size)]
        )

    def _compare(self, anchors: Tensor, relation: Rows, candidates: Tensor, side: int) -> Tensor:
        if side == HEAD:
            return self.model.compare(candidates[None], relation, anchors[:, None])
        return self.model.compare(anchors[:, None], relation, candidates[None])
