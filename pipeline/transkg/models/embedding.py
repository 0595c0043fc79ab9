"""Models that are a pure function of rows gathered from tables."""

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor

from transkg.graph.graph import HEAD, TAIL
from transkg.models.algebra import cubes, into_ball, products, random_directions
from transkg.models.base import Model, Rows, Scan, Weights
from transkg.models.groups import GROUP, groups
from transkg.models.scans import GridScan, ProductScan

Limits = dict[str, Callable[[Tensor], Tensor]]

AT_ONCE, MATRIX_NUMBERS = 2048, 640_000  # the facts in a chunk, and the numbers of their matrices


class Place(NamedTuple):
    table: str
    rows: Tensor


class Embedding(Model):
    """f(h, r, t) = compare(embed(h), embed(t)), on rows that broadcast against each other."""

    relation_tables: ClassVar[tuple[str, ...]] = ()  # those with a row per relation
    common_tables: ClassVar[tuple[str, ...]] = ()  # those with one row, which all relations share
    grouped: ClassVar[bool] = False  # a relation brings matrices, too large to gather per fact

    # What a model defines.

    def initial_weights(self) -> Weights:
        """Unit vectors for the entities and for each relation table."""
        dim, entities = self.settings.dim, len(self.graph.entities)
        return {"entity": random_directions(entities, dim)} | {
            table: random_directions(self.relation_count, dim) for table in self.relation_tables
        }

    def places(self, relations: Tensor) -> dict[str, Place]:
        """Where each of the relations' `Rows` is kept."""
        only = relations.new_zeros([1] * relations.dim())
        common = {table: Place(table, only) for table in self.common_tables}
        return {table: Place(table, relations) for table in self.relation_tables} | common

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        """The part of the formula that depends on the relation alone."""
        return rows

    @abstractmethod
    def embed(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        """The part that depends on one entity."""

    @abstractmethod
    def compare(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        """The distance between the two embedded ends."""

    def limits(self) -> Limits:
        """Constraints on tables other than "entity", restored after each epoch."""
        return {}

    def bounded(self, entities: Tensor) -> Tensor:
        """The margin recipe's constraint on entities."""
        return into_ball(entities)

    def rate(self, table: str) -> Tensor | float:
        """The table's share of SGD's learning rate. A matrix is unbounded, and must learn slowly."""
        return 1.0 if self.weights[table].dim() == 2 else 0.3

    def adagrad_rate(self, table: str) -> float:
        """Likewise for Adagrad, which moves each number of a matrix as far as each of a vector."""
        return 1.0 if self.weights[table].dim() == 2 else self.settings.dim**-0.5

    def penalty(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        """N3: the cubed sizes of the numbers that the score is made of."""
        return cubes(head) + cubes(tail)

    def exported(self, entities: Tensor) -> Tensor:
        """Entity rows as the model's paper would write them."""
        return entities

    # In a factorised model, distance ** power = query · features(candidate). Ranking and the
    # softmax recipe are then matrix products.

    power: ClassVar[int] = 1

    @property
    def factorised(self) -> bool:
        return False

    def features(self, entities: Tensor) -> Tensor:
        raise NotImplementedError

    def query(self, anchor: Tensor, relation: Rows, side: int) -> Tensor:
        """What to multiply features by, to try them on `side` with `anchor` on the other."""
        raise NotImplementedError

    def match(self, query: Tensor, relation: Rows, features: Tensor) -> Tensor:
        return products(query, features)

    # What follows from those.

    @property
    def sided(self) -> bool:
        return self.settings.reverse

    @property
    def relation_count(self) -> int:
        return len(self.graph.relations) * (2 if self.sided else 1)

    @property
    def groups_at_once(self) -> int:
        return max(1, MATRIX_NUMBERS // self.settings.dim**2)

    @property
    def learnt(self) -> Weights:
        places = self.places(torch.zeros(1, dtype=torch.long, device=self.device)).values()
        return {name: self.weights[name] for name in ("entity", *(each.table for each in places))}

    def directed(self, relations: Tensor, side: Tensor | int) -> Tensor:
        """With `reverse`, relation r has the parameters r + R when its head is asked for."""
        return relations + len(self.graph.relations) * (side == HEAD) if self.sided else relations

    def rows(self, table: str, ids: Tensor) -> Tensor:
        return self.weights[table].index_select(0, ids.flatten()).unflatten(0, ids.shape)

    def gather(self, places: dict[str, Place]) -> Rows:
        return {name: self.rows(*place) for name, place in places.items()}

    def relation_rows(self, relations: Tensor, side: int) -> Rows:
        relations = self.directed(relations, side)
        return self.prepare(self.gather(self.places(relations)), relations)

    def formula(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        ends = self.embed(head, relation, HEAD), self.embed(tail, relation, TAIL)
        return self.compare(ends[0], relation, ends[1])

    def distances(self, facts: Tensor, side: int) -> Tensor:
        def distance(some: Tensor, relation: Rows) -> Tensor:
            head, tail = self.rows("entity", some[..., 0]), self.rows("entity", some[..., 2])
            return self.formula(head, relation, tail)

        if not len(facts):
            return self.weights["entity"].new_empty(0)
        return self._for_each(facts, side, distance)

    def queries(self, facts: Tensor, side: int) -> Tensor:
        def query(some: Tensor, relation: Rows) -> Tensor:
            return self.query(self.rows("entity", some[..., 2 - 2 * side]), relation, side)

        return self._for_each(facts, side, query)

    def _for_each(self, facts: Tensor, side: int, work: Callable[[Tensor, Rows], Tensor]) -> Tensor:
        """What `work` makes of the facts and their relations' rows, a cacheful at a time."""
        if not self.grouped:
            chunks = facts.split(AT_ONCE)
            return torch.cat([work(some, self.relation_rows(some[:, 1], side)) for some in chunks])
        # Wide groups gather fewer matrices; at this width their filling adds at most a quarter.
        width = max(GROUP, min(len(facts) // len(facts[:, 1].unique()) // 4, AT_ONCE))
        order, (places, real) = facts[:, 1].argsort(stable=True), groups(facts[:, 1], width)
        chunks = facts[order[places]].split(min(self.groups_at_once, AT_ONCE // width))
        found = torch.cat([work(some, self.relation_rows(some[:, :1, 1], side)) for some in chunks])
        return found[real][order.argsort()]

    def scanner(self, questions: int, relations: Tensor | None = None) -> Scan:
        return (ProductScan if self.factorised else GridScan)(self, questions)
