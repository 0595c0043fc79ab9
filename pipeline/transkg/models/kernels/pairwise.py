"""The kernel that serves every model: the formula itself, on each pair of query and candidate."""

import torch
from torch import Tensor

from transkg.compiling import worthwhile
from transkg.compiling.inductor import Compiled
from transkg.compiling.torch_private import any_length
from transkg.graph.graph import ANCHOR, HEAD
from transkg.models.base.embedding import Embedding, Rows
from transkg.models.base.model import Kernel, Scan, Tile, Tiles

ROUNDING = 2e-6  # of a float32 sum, relative to the sum of its terms' sizes
EAGER_NUMBERS = {"cpu": 2**19, "cuda": 2**26}  # in each intermediate of an uncompiled formula
COMPILE_ABOVE = 2e10  # queries × entities × dim, which take as long eagerly as compiling does


class PairwiseKernel(Kernel):
    """A subclass may split the formula as `compare(embed(head), embed(tail))`. Candidates are then
    embedded once per relation, and compiling turns `compare` into one loop."""

    def __init__(self, model: Embedding) -> None:
        self.model = model

    def embed(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        """(..., any size): the part of the formula that depends on one entity."""
        return entity

    def compare(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        """(...): the distance between two embedded ends."""
        return self.model.distance(head, relation, tail)

    def scan(self, queries: int, relations: Tensor | None = None) -> Scan:
        return _PairwiseScan(self, queries)


class _PairwiseScan:
    def __init__(self, kernel: PairwiseKernel, queries: int) -> None:
        self.kernel, self.model, model = kernel, kernel.model, kernel.model
        large = queries * model.weights["entity"].numel() > COMPILE_ABOVE
        self.compiled = worthwhile(model.settings.compile, large)
        if self.compiled:
            self.embed = kernel.embed if model.grouped else Compiled(kernel.embed, recomputes=True)
            self.compare = Compiled(self._compare, recomputes=True)

    def __call__(self, triples: Tensor, side: int) -> Tiles:
        model = self.model
        numbers, counts = triples[:, 1].unique_consecutive(return_counts=True)
        anchors = model.rows("entity", triples[:, ANCHOR[side]]).split(counts.tolist())
        relations = (model.relation_rows(number[None], side) for number in numbers)
        groups = [
            (self.kernel.embed(some, relation, 1 - side), relation)
            for some, relation in zip(anchors, relations, strict=True)
        ]

        def tile(candidates: range) -> Tile:
            rows = model.weights["entity"][candidates.start : candidates.stop]
            parts = zip(*(self._one_relation(*group, rows, side) for group in groups), strict=True)
            values, errors = (torch.cat(each) if len(groups) > 1 else each[0] for each in parts)
            return Tile(values, errors)

        return tile

    def _one_relation(
        self, anchors: Tensor, relation: Rows, candidates: Tensor, side: int
    ) -> tuple[Tensor, Tensor]:
        """The (anchors, candidates) distances, and each row's error."""
        if self.compiled and len(candidates) > 1:
            candidates = self.embed(any_length(candidates), relation, side)
            several = anchors.repeat(2, 1) if len(anchors) == 1 else anchors  # 1 would recompile
            values = self.compare(any_length(several), relation, any_length(candidates), side)
            values = values[: len(anchors)]
        else:
            candidates = self.kernel.embed(candidates, relation, side)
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
            return self.kernel.compare(candidates[None], relation, anchors[:, None])
        return self.kernel.compare(anchors[:, None], relation, candidates[None])
