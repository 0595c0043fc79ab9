"""Models that are a pure function of rows gathered from tables."""

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor

from transkg.compiling import FUSED, Compiled, any_length, worthwhile
from transkg.graph.graph import HEAD, TAIL
from transkg.models.algebra import into_ball, products
from transkg.models.base import Estimates, Model, Scan

Rows = dict[str, Tensor]  # what a relation brings to the formula, by name

ROUNDING = 2e-6  # of a float32 sum, relative to the sum of its terms' sizes
EAGER_NUMBERS = {"cpu": 2**18, "cuda": 2**26}  # in each intermediate of an uncompiled formula
COMPILE_ABOVE = 5e9  # questions × entities × dim, at which compiling repays its wait


class Place(NamedTuple):
    table: str
    rows: Tensor


class Embedding(Model):
    """f(h, r, t) = compare(embed(h), embed(t)), on rows that broadcast against each other.

    A subclass gives those two and its `initial_weights`, which include the table "entity".
    """

    relation_tables: ClassVar[tuple[str, ...]] = ()  # those with a row per relation
    limits: ClassVar[dict[str, Callable[[Tensor], Tensor]]] = {"entity": into_ball}

    def prepare(self, relation: Rows) -> Rows:
        """The part of the formula that depends on the relation alone."""
        return relation

    @abstractmethod
    def embed(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        """The part that depends on one entity."""

    @abstractmethod
    def compare(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        """The distance between the two embedded ends."""

    def formula(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        ends = self.embed(head, relation, HEAD), self.embed(tail, relation, TAIL)
        return self.compare(ends[0], relation, ends[1])

    def places(self, relations: Tensor) -> dict[str, Place]:
        """Where each of the relations' `Rows` is kept."""
        return {table: Place(table, relations) for table in self.relation_tables}

    def rate(self, table: str) -> Tensor | float:
        """The table's share of the learning rate."""
        return 1.0

    def exported(self, entities: Tensor) -> Tensor:
        """Entity rows as the model's paper would write them."""
        return entities

    def rows(self, table: str, ids: Tensor) -> Tensor:
        return self.weights[table].index_select(0, ids.flatten()).unflatten(0, ids.shape)

    def gather(self, places: dict[str, Place]) -> Rows:
        return {name: self.rows(*place) for name, place in places.items()}

    def relation_rows(self, relations: Tensor) -> Rows:
        return self.prepare(self.gather(self.places(relations)))

    def apply(self, heads: Tensor, relations: Tensor, tails: Tensor) -> Tensor:
        head, tail = self.rows("entity", heads), self.rows("entity", tails)
        return self.formula(head, self.relation_rows(relations), tail)

    def distances(self, facts: Tensor, side: int = TAIL) -> Tensor:
        if not len(facts):
            return torch.empty(0, device=self.device)
        return torch.cat([self.apply(*chunk.unbind(1)) for chunk in facts.split(2048)])

    # A model whose distance (or its square) is query · features ranks by matrix products.

    power: ClassVar[int] = 1

    @property
    def factorised(self) -> bool:
        return False

    def features(self, entities: Tensor) -> Tensor:
        return entities

    def query(self, anchor: Tensor, relation: Rows, side: int) -> Tensor:
        """What to multiply features by, to try them on `side` with `anchor` on the other."""
        raise NotImplementedError

    def match(self, query: Tensor, relation: Rows, features: Tensor) -> Tensor:
        return products(query, features)

    def scanner(self, questions: int) -> Scan:
        return ProductScan(self) if self.factorised else GridScan(self, questions)


class ProductScan:
    """All distances as one matrix product."""

    def __init__(self, model: Embedding) -> None:
        self.model = model
        self.features = model.features(model.weights["entity"])
        self.largest = self.features.abs().amax(0)

    def __call__(self, facts: Tensor, side: int, among: range) -> Estimates:
        model = self.model
        relation = model.relation_rows(facts[:, 1])
        query = model.query(model.rows("entity", facts[:, 2 - 2 * side]), relation, side)
        values = model.match(query, relation, self.features[among.start : among.stop])
        return Estimates(values, ROUNDING * (query.abs() @ self.largest), model.power)


class GridScan:
    """All distances by the formula. Candidates are embedded once for a relation's questions."""

    def __init__(self, model: Embedding, questions: int) -> None:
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
            self._grid(anchor, model.relation_rows(relation[None]), candidates, side)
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
