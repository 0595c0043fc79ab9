"""From the rows of a file or frame to the numbers of a model's entities and relations."""

from dataclasses import replace

import numpy as np

from transkg.api.names import Names
from transkg.errors import InputError
from transkg.graph.graph import Graph
from transkg.graph.labels import from_iri
from transkg.graph.vocabulary import Vocabulary
from transkg.progress import notice
from transkg.settings.data import TableSettings
from transkg.sources.builder import GraphBuilder
from transkg.sources.listed import read_listed
from transkg.sources.reader import Input, Reader
from transkg.sources.tables.grid import Column, Grid
from transkg.sources.tables.triples import TripleTable

NEW = -1
IF_NEW = ". If it is a new entity, give --exact, or exact=True in Python"


class Lookup:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.entities, self.relations = Names(graph, "entities"), Names(graph, "relations")
        self.types = Names(graph, "types")

    def triples(self, given: Input, settings: TableSettings) -> np.ndarray:
        """(rows, 3): the numbers of each row's head, relation and tail, which must all be known."""
        table = self._with_types_if_needed(read_listed(given, settings, None).table)
        columns = zip((self.entities, self.relations, self.entities), table.triples, strict=True)
        return np.stack([_numbers(names, column, table.grid) for names, column in columns], axis=1)

    def grown(self, given: Input, nodes: Input, exact: bool, settings: TableSettings) -> Graph:
        """The graph with the rows that it lacks at the end of train, and their new entities last."""
        if given is None:
            return self._with_nodes(nodes, settings)
        listed, reader = read_listed(given, settings, self.relations)
        table = self._with_types_if_needed(listed)
        reader.qualifies = table is not listed  # and then drug:5 is no near miss of gene:5
        grid, (heads, relations, tails) = table.grid.take(table.true), table.true_triples
        heads, tails = (self._labels(c, grid, exact or reader.qualifies) for c in (heads, tails))
        numbers = _numbers(self.relations, relations, grid).tolist()
        reader.builder.add_triples("all", heads, [self.graph.relations[n] for n in numbers], tails)
        reader.describe_ends(table)
        if nodes is not None:
            reader.nodes(nodes)
        added = reader.builder.build()
        graph = self._joined(added)
        known = len(added.splits["all"]) - (len(graph.train) - len(self.graph.train))
        for count, what in ((known, "known already"), ((~table.true).sum(), "false or negated")):
            if count:
                notice(f"{grid.name}: skipped {count:,} triples that are {what}.")
        return graph

    def _with_nodes(self, nodes: Input, settings: TableSettings) -> Graph:
        if nodes is None:
            raise InputError("give the new entities' triples, their nodes, or both")
        Reader(builder := GraphBuilder(lone_nodes=True), settings).nodes(nodes)
        builder.add_triples("all", [], [], [])
        return self._joined(builder.build())

    def _with_types_if_needed(self, table: TripleTable) -> TripleTable:
        """Where ids were numbered within each type, the model's labels are type:id."""
        if table.has_types:
            heads, _, tails = (qualified := table.qualified()).triples
            if self.entities.index.isin(heads.values + tails.values).any():
                return qualified
        return table

    def _labels(self, column: Column, grid: Grid, exact: bool) -> Column:
        """Each cell as the label of the entity that it names, or as that of a new one."""
        if exact:
            return column.map(from_iri)
        numbers = _distinct_numbers(self.entities, column, grid, allow_new=True).tolist()
        found = dict(zip(column.values, numbers, strict=True))
        return column.map(
            lambda x: from_iri(x) if found[x] == NEW else self.graph.entities[found[x]]
        )

    def _joined(self, added: Graph) -> Graph:
        old = self.graph
        new = [label for label in added.entities if label not in self.entities.index]
        numbers = {label: number for number, label in enumerate(new, len(old.entities))}
        entity_ids = self.entities.numbers(added.entities)
        entity_ids[entity_ids == NEW] = list(numbers.values())
        relation_ids = self.relations.numbers(added.relations)
        heads, relations, tails = added.splits["all"].T
        triples = np.c_[entity_ids[heads], relation_ids[relations], entity_ids[tails]]

        types, typed = list(old.types), []
        for entity, type_ in added.entity_types.tolist():
            if entity_ids[entity] >= len(old.entities):
                label = added.types[type_]
                if label not in self.types and label not in types:
                    types.append(label)
                number = self.types.of_cell(label) if label in self.types else types.index(label)
                typed.append((entity_ids[entity], number))
        texts = Vocabulary({"entities": added.vocabulary.only("entities", new).texts["entities"]})
        graph = replace(
            old,
            entities=old.entities + new,
            types=types,
            entity_types=np.r_[old.entity_types, np.array(typed).reshape(-1, 2)].astype(np.int32),
            vocabulary=old.vocabulary | texts,
        )
        train = np.r_[old.train, triples[~graph.within(triples, old.known)]].astype(np.int32)
        return replace(graph, splits=old.splits | {"train": train})


def _numbers(names: Names, column: Column, grid: Grid) -> np.ndarray:
    """(rows,)"""
    return _distinct_numbers(names, column, grid, allow_new=False)[column.codes]


def _distinct_numbers(names: Names, column: Column, grid: Grid, allow_new: bool) -> np.ndarray:
    """For each of the column's distinct texts. An error names the first row that has a bad one."""
    numbers = names.numbers(column.values)
    for row in _first_rows(column, numbers == NEW):
        try:
            if (number := names.of_cell(column[row])) is None and not allow_new:
                raise names.unknown(column[row])
        except InputError as error:
            raise grid.fault(f"{error}{IF_NEW * allow_new}", row) from None
        numbers[column.codes[row]] = NEW if number is None else number
    return numbers


def _first_rows(column: Column, chosen: np.ndarray) -> list[int]:
    """In order, the first row of each of the chosen distinct texts."""
    (rows,) = np.nonzero(chosen[column.codes])
    return np.sort(rows[np.unique(column.codes[rows], return_index=True)[1]]).tolist()
