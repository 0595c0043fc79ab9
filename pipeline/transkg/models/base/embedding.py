"""Embedding models: parameters, and a formula over their rows."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from transkg.errors import InputError
from transkg.graph.graph import HEAD
from transkg.models.base.algebra import cubes
from transkg.models.base.groups import GROUP, groups
from transkg.models.base.model import Model, Weights
from transkg.models.base.parameter import Parameter, Shape

Rows = dict[str, Any]  # gathered rows by name, and whatever `prepare` makes of them

AT_ONCE, MATRIX_NUMBERS = 2048, 640_000  # the triples in a chunk, and the numbers of their matrices


class RowIds(NamedTuple):
    table: str
    ids: Tensor


class Embedding(Model):
    """A model needs only `parameters` and `distance`. The leading dimensions of all rows broadcast
    against each other, so a formula should touch only the trailing ones."""

    # Whether a relation has matrices, which are too large to gather for each triple. Triples then
    # come in groups of one relation. Only matrices that `prepare` makes need declaring.
    grouped = False

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.tables = self.parameters()
        self.grouped |= any(each.is_matrix and not each.shared for each in self.tables.values())

    @abstractmethod
    def parameters(self) -> dict[str, Parameter]:
        """The tables to learn, by name. "entity" has one vector per entity."""

    @abstractmethod
    def distance(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        """(...): from (..., size) rows of "entity", and the relation's rows of the other tables."""

    # What a model may define.

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        """The part of the formula that depends on the relations alone, which is then done once."""
        return rows

    def penalty(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        """(...): the N3 regulariser, the cubed sizes of the numbers that the score is made of."""
        return cubes(head) + cubes(tail)

    def exported(self, entities: Tensor) -> Tensor:
        """Rows of "entity" as the model's paper would write them."""
        return entities

    def imported(self, vectors: Tensor, entities: Tensor) -> Tensor:
        """The rows of "entity" that `exported` turns into the vectors; `entities` has any rest."""
        return torch.cat([vectors, entities[:, vectors.shape[1] :]], 1)

    # What follows from those.

    @property
    def sided(self) -> bool:
        return self.settings.reverse

    @property
    def learnt(self) -> Weights:
        return {name: self.weights[name] for name in self.tables}

    @property
    def groups_at_once(self) -> int:
        return max(1, MATRIX_NUMBERS // self.settings.dim**2)

    def shape_of(self, name: str) -> Shape:
        table, rows = self.tables[name], len(self.graph.relations) * (1 + self.sided)
        if table.index:
            rows = 1 + max(int(ids.max()) for ids in table.index.values())
        elif table.shared or name == "entity":
            rows = 1 if table.shared else len(self.graph.entities)
        return rows, *table.row_shape

    def initialise(self) -> None:
        generator = torch.Generator().manual_seed(self.settings.seed)
        for name, table in self.tables.items():
            start = table.init(self.shape_of(name), generator)
            self.weights[name] = start.to(self.device, torch.float32).contiguous()

    def entity_vectors(self, entities: np.ndarray | slice = slice(None)) -> np.ndarray:
        return self.exported(self.weights["entity"][entities]).cpu().numpy()

    def relation_vectors(self) -> np.ndarray:
        """A translation, if the model has one; or else all of a relation's own numbers in a row."""
        own = [
            name for name, x in self.tables.items() if not (x.shared or x.index or name == "entity")
        ]
        if not own:
            raise InputError(f"{self.settings.model} has no vectors for relations")
        tables = [self.weights[name].flatten(1) for name in (["shift"] if "shift" in own else own)]
        return torch.cat(tables, 1)[: len(self.graph.relations)].cpu().numpy()

    def start_from(self, entities: np.ndarray, vectors: np.ndarray) -> None:
        """Give these entities their (n, size) vectors, as `entity_vectors` would return them."""
        table, ids = self.weights["entity"], self.ids(entities)
        table[ids] = self.imported(torch.from_numpy(vectors).to(table), table[ids])

    def per_direction(self, buffer: np.ndarray | Tensor) -> Tensor:
        """A buffer with a row per relation, repeated for the reciprocal relations if there are any."""
        return torch.cat([torch.as_tensor(buffer)] * (1 + self.sided))

    def directed(self, relations: Tensor, side: Tensor | int) -> Tensor:
        """With reciprocal relations, r has the parameters of r + R when its head is asked for."""
        return relations + len(self.graph.relations) * (side == HEAD) if self.sided else relations

    def row_ids(self, relations: Tensor) -> dict[str, RowIds]:
        """Where each of these relations' rows is kept."""
        found: dict[str, RowIds] = {}
        only = relations.new_zeros([1] * relations.dim())
        for name, table in self.tables.items():
            if table.index:
                found |= {key: RowIds(name, ids[relations]) for key, ids in table.index.items()}
            elif name != "entity":
                found[name] = RowIds(name, only if table.shared else relations)
        return found

    def rows(self, table: str, ids: Tensor) -> Tensor:
        return self.weights[table].index_select(0, ids.flatten()).unflatten(0, ids.shape)

    def gather(self, row_ids: dict[str, RowIds]) -> Rows:
        return {name: self.rows(*each) for name, each in row_ids.items()}

    def relation_rows(self, relations: Tensor, side: int) -> Rows:
        relations = self.directed(relations, side)
        return self.prepare(self.gather(self.row_ids(relations)), relations)

    def distances(self, triples: Tensor, side: int) -> Tensor:
        def distance(some: Tensor, relation: Rows) -> Tensor:
            head, tail = self.rows("entity", some[..., 0]), self.rows("entity", some[..., 2])
            return self.distance(head, relation, tail)

        if not len(triples):
            return self.weights["entity"].new_empty(0)
        return self.for_each(triples, side, distance, broadcasts=True)

    def for_each(
        self,
        triples: Tensor,
        side: int,
        work: Callable[[Tensor, Rows], Tensor],
        broadcasts: bool = False,
    ) -> Tensor:
        """What `work` makes of each triple and its relation's rows, in chunks that fit a cache.

        If it `broadcasts`, it may get one row for all the triples of a chunk.
        """
        if not self.grouped:
            chunks = triples.split(AT_ONCE)
            relations_of = (_fewest(x[:, 1]) if broadcasts else x[:, 1] for x in chunks)
            rows = (self.relation_rows(each, side) for each in relations_of)
            return torch.cat([*map(work, chunks, rows, strict=True)])
        # Wide groups gather fewer matrices; at this width their padding adds at most a quarter.
        relations = triples[:, 1]
        width = max(GROUP, min(len(triples) // len(relations.unique()) // 4, AT_ONCE))
        order, (places, real) = relations.argsort(stable=True), groups(relations, width)
        chunks = triples[order[places]].split(min(self.groups_at_once, AT_ONCE // width))
        found = torch.cat([work(some, self.relation_rows(some[:, :1, 1], side)) for some in chunks])
        return found[real][order.argsort()]


def _fewest(relations: Tensor) -> Tensor:
    """One relation's rows are found once, and broadcast. A GPU would have to wait to tell."""
    return relations[:1] if relations.is_cpu and (relations == relations[:1]).all() else relations
