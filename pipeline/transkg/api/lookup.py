"""From the rows of a file or frame to the numbers of a model's entities and relations."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from transkg.api.names import Names
from transkg.api.queries import read_queries
from transkg.errors import InputError
from transkg.graph.graph import Graph
from transkg.graph.labels import from_iri
from transkg.graph.vocabulary import Vocabulary
from transkg.progress import notice
from transkg.settings.data import TableSettings
from transkg.sources.builder import GraphBuilder
from transkg.sources.listed import ANSWERS, read_listed
from transkg.sources.reader import Input, Reader
from transkg.sources.tables.grid import Column, Grid
from transkg.sources.tables.layouts import TRIPLES
from transkg.sources.tables.triples import TripleTable

NEW = -1


class Rows(NamedTuple):
    triples: np.ndarray  # (n, 3)
    table: TripleTable
    places: np.ndarray  # (n,): each triple's row of the table

    @property
    def true(self) -> np.ndarray:
        return self.table.true[self.places]

    def other_columns(self) -> dict[str, list[str]]:
        """As text: those that hold no part of the triple. A title that we use gets "given_" in front."""
        grid, own = self.table.grid, [self.table.places.get(role) for role in TRIPLES.usual]
        columns: dict[str, list[str]] = {}
        for at, column in enumerate(grid.columns):
            title = grid.title(at)
            if isinstance(title, int):
                title = "label" if at == self.table.places.get("label") else f"column_{title}"
            if at not in own and any(column.values):
                while title in columns or title in ANSWERS or title in TRIPLES.usual:
                    title = f"given_{title}"
                columns[title] = column.take(self.places).tolist()
        return columns


class Lookup:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.entities, self.relations = Names(graph, "entities"), Names(graph, "relations")
        self.types = Names(graph, "types")

    def triples(
        self,
        given: Input,
        settings: TableSettings,
        skip_unknown: bool = False,
        keeps_columns: bool = False,
    ) -> Rows:
        """Each row's head, relation and tail must be known, or with `skip_unknown` it is left out."""
        table = self._with_types_if_needed(read_listed(given, settings, None, keeps_columns).table)
        triples, kept = self._known_rows(table.triples, table.grid, skip_unknown)
        return Rows(triples, table, kept)

    def queries(
        self, given: Input, settings: TableSettings, skip_unknown: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """(queries, 3), with -1 for the part that is asked for; and the queries' rows."""
        grid, columns = read_queries(given, settings)
        return self._known_rows(columns, grid, skip_unknown)

    def stated(self, given: Input, settings: TableSettings) -> np.ndarray:
        """(n, 3): the rows that name nothing unknown. A near miss is refused all the same."""
        table = self._with_types_if_needed(read_listed(given, settings, None, True).table)
        parts = zip((self.entities, self.relations, self.entities), table.triples, strict=True)
        numbers = [_distinct_numbers(x, c, table.grid, True, "")[c.codes] for x, c in parts]
        triples = np.stack(numbers, axis=1)
        if count := (unknown := (triples == NEW).any(1)).sum():
            notice(f"{table.grid.name}: skipped {count:,} rows that name something unknown.")
        return triples[~unknown]

    def _known_rows(
        self, columns: Sequence[Column], grid: Grid, skip_unknown: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        parts = zip((self.entities, self.relations, self.entities), columns, strict=True)
        find = _numbers_if_known if skip_unknown else _numbers
        triples = np.stack([find(names, column, grid) for names, column in parts], axis=1)
        unknown = ((triples == NEW) & np.stack([x.where(bool) for x in columns], axis=1)).any(1)
        if count := unknown.sum():
            notice(f"{grid.name}: skipped {count:,} rows that name something unknown.")
        return triples[~unknown], np.flatnonzero(~unknown)

    def grown(
        self,
        given: Input,
        nodes: Input,
        exact: bool,
        settings: TableSettings,
        new_relations: bool = False,
    ) -> Graph:
        """The graph with the rows that it lacks at the end of train, and what is new in them last."""
        if given is None:
            return self._with_nodes(nodes, settings)
        listed, reader = read_listed(given, settings, self.relations)
        table = self._with_types_if_needed(listed)
        reader.qualifies = table is not listed  # and then drug:5 is no near miss of gene:5
        grid, (heads, relations, tails) = table.grid.take(table.true), table.true_triples
        heads, tails = (
            _labels(self.entities, c, grid, exact or reader.qualifies) for c in (heads, tails)
        )
        if not new_relations:
            _numbers(self.relations, relations, grid)
        relations = _labels(self.relations, relations, grid, exact and new_relations)
        reader.builder.add_triples("all", heads, relations, tails)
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

    def _joined(self, added: Graph) -> Graph:
        old = self.graph
        new, entity_ids = _with_new(self.entities, added.entities)
        relations, relation_ids = _with_new(self.relations, added.relations)
        heads, middles, tails = added.splits["all"].T
        triples = np.c_[entity_ids[heads], relation_ids[middles], entity_ids[tails]]

        types, typed = list(old.types), []
        for entity, type_ in added.entity_types.tolist():
            if entity_ids[entity] >= len(old.entities):
                label = added.types[type_]
                if label not in self.types and label not in types:
                    types.append(label)
                number = self.types.of_cell(label) if label in self.types else types.index(label)
                typed.append((entity_ids[entity], number))
        own = added.vocabulary.only("entities", new).only("relations", relations).texts
        texts = Vocabulary({"entities": own["entities"], "relations": own["relations"]})
        graph = replace(
            old,
            entities=old.entities + new,
            relations=old.relations + relations,
            slots=np.pad(old.slots, [(0, len(relations)), (0, 0)]),
            types=types,
            entity_types=np.r_[old.entity_types, np.array(typed).reshape(-1, 2)].astype(np.int32),
            vocabulary=old.vocabulary | texts,
        )
        train = np.r_[old.train, triples[~graph.within(triples, old.known)]].astype(np.int32)
        return replace(graph, splits=old.splits | {"train": train})


def _with_new(names: Names, labels: list[str]) -> tuple[list[str], np.ndarray]:
    """The labels that are new, and each label's number once those follow the known ones."""
    numbers = names.numbers(labels)
    (new,) = np.nonzero(numbers == NEW)
    numbers[new] = len(names.labels) + np.arange(len(new))
    return [labels[each] for each in new], numbers


def _labels(names: Names, column: Column, grid: Grid, exact: bool) -> Column:
    """Each cell as the label of what it names, or as a new label."""
    if exact:
        return column.map(from_iri)
    advice = f". If it is a new {names.noun}, give --exact, or exact=True in Python"
    numbers = _distinct_numbers(names, column, grid, True, advice).tolist()
    found = dict(zip(column.values, numbers, strict=True))
    return column.map(lambda x: from_iri(x) if found[x] == NEW else names.labels[found[x]])


def _numbers_if_known(names: Names, column: Column, grid: Grid) -> np.ndarray:
    """(rows,): NEW for an unknown name, a near miss and an ambiguous one alike."""
    numbers = names.numbers(column.values)
    for at in np.flatnonzero(numbers == NEW):
        with suppress(InputError):
            number = names.of_cell(column.values[at])
            numbers[at] = NEW if number is None else number
    return numbers[column.codes]


def _numbers(names: Names, column: Column, grid: Grid) -> np.ndarray:
    """(rows,): NEW only for an empty cell."""
    return _distinct_numbers(names, column, grid, False, "")[column.codes]


def _distinct_numbers(
    names: Names, column: Column, grid: Grid, allow_new: bool, advice: str
) -> np.ndarray:
    """For each of the column's distinct texts. An error names the first row that has a bad one."""
    numbers = names.numbers(column.values)
    for row in _first_rows(column, (numbers == NEW) & (np.array(column.values, object) != "")):
        try:
            if (number := names.of_cell(column[row])) is None and not allow_new:
                raise names.unknown(column[row])
        except InputError as error:
            raise grid.fault(f"{error}{advice}", row) from None
        numbers[column.codes[row]] = NEW if number is None else number
    return numbers


def _first_rows(column: Column, chosen: np.ndarray) -> list[int]:
    """In order, the first row of each of the chosen distinct texts."""
    (rows,) = np.nonzero(chosen[column.codes])
    return np.sort(rows[np.unique(column.codes[rows], return_index=True)[1]]).tolist()
