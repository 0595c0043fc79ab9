"""The ways in which an embedding model sets questions against all entities."""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from transkg.compiling import FUSED, Compiled, any_length, worthwhile
from transkg.graph.graph import HEAD
from transkg.models.algebra import packed
from transkg.models.base import Estimates, Rows, Tiles
from transkg.models.lengths import SquareLengths

if TYPE_CHECKING:
    from transkg.models.embedding import Embedding
    from transkg.models.translation import MatrixTranslation

ROUNDING = 2e-6  # of a float32 sum, relative to the sum of its terms' sizes
KEPT_FEATURES = 2**29  # bytes of entities; the features of more are made anew for each tile
EAGER_NUMBERS = {"cpu": 2**19, "cuda": 2**26}  # in each intermediate of an uncompiled formula
COMPILE_ABOVE = 2e10  # questions × entities × dim, which take as long eagerly as compiling does

Squares = Callable[[range], tuple[Tensor, Tensor]]  # as SquareLengths gives them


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
        model, query = self.model, self.model.queries(facts, side)
        relation = {} if model.grouped else model.relation_rows(facts[:, 1], side)
        sizes = ROUNDING * query.abs()

        def tile(among: range) -> Estimates:
            features, largest = self.features(among)
            return Estimates(model.match(query, relation, features), sizes @ largest, model.power)

        return tile


class ProjectionScan:
    """For an L2 translation with a matrix: f² = −2 (Pᵀq)·e + ‖q‖² + ‖Pe‖², where q is the point at
    which the answer should land. Only the last term takes a pass over the entities per relation."""

    def __init__(
        self, model: "MatrixTranslation", questions: int, relations: Tensor | None
    ) -> None:
        self.model, self.product = model, ProductScan(model, questions)
        room = KEPT_FEATURES // (8 * (len(model.graph.entities) + model.settings.dim**2))
        # If they fit, the squares of all the relations are made at once, and serve every block.
        # Otherwise those of lone relations are kept, as `predict` comes back to them.
        self.all = relations.tolist() if relations is not None and len(relations) <= room else []
        self.kept = lru_cache(room)(lambda *key: cache(_squares(model, *key)))

    def __call__(self, facts: Tensor, side: int) -> Tiles:
        model, product = self.model, self.product(facts, side)
        asked, counts = facts[:, 1].unique_consecutive(return_counts=True)
        relations = tuple(self.all or asked.tolist())
        places = [relations.index(each) for each in asked.tolist()]
        make = self.kept if self.all or len(relations) == 1 else partial(_squares, model)
        squares = make(relations, HEAD if model.same_at_both_ends and not model.sided else side)

        def tile(among: range) -> Estimates:
            (values, error, power), (table, sizes) = product(among), squares(among)
            for place, rows in zip(places, values.split(counts.tolist()), strict=True):
                rows += table[place]
            assert error is not None
            own = ROUNDING * sizes[places].repeat_interleave(counts)
            return Estimates(values, 2 * (error + own), power)

        return tile


def _squares(model: "MatrixTranslation", relations: tuple[int, ...], side: int) -> Squares:
    numbers = torch.tensor(relations, device=model.device).split(model.groups_at_once)
    lengths = SquareLengths((model.matrices(some, side) for some in numbers), len(relations))
    return lambda among: lengths(model.weights["entity"][among.start : among.stop])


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
        numbers, counts = facts[:, 1].unique_consecutive(return_counts=True)
        anchors = model.rows("entity", facts[:, 2 - 2 * side]).split(counts.tolist())
        relations = (model.relation_rows(number[None], side) for number in numbers)
        groups = [
            (model.embed(some, relation, 1 - side), relation)
            for some, relation in zip(anchors, relations, strict=True)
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
