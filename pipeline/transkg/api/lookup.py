"""From the rows of a file or frame to the numbers of a model's entities and relations."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from transkg.api.names import Names
from transkg.api.queries import read_queries
from transkg.errors import InputError
from transkg.graph.graph import Graph
from transkg.progress import notice
from transkg.settings.data import TableSettings
from transkg.sources.listed import ANSWERS, read_listed
from transkg.sources.reader import Input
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
        table = self.with_types_if_needed(read_listed(given, settings, None, keeps_columns).table)
        find = numbers_if_known if skip_unknown else numbers_of
        triples, kept = self._known_rows(table.triples, table.grid, find)
        return Rows(triples, table, kept)

    def queries(
        self, given: Input, settings: TableSettings, skip_unknown: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """(queries, 3), with -1 for the part that is asked for; and the queries' rows."""
        grid, columns = read_queries(given, settings)
        return self._known_rows(columns, grid, numbers_if_known if skip_unknown else numbers_of)

    def stated(self, given: Input, settings: TableSettings) -> np.ndarray:
        """(n, 3): the rows that name nothing unknown. A near miss is refused all the same."""
        table = self.with_types_if_needed(read_listed(given, settings, None, True).table)
        return self._known_rows(table.triples, table.grid, _numbers_or_new)[0]

    def _known_rows(
        self,
        columns: Sequence[Column],
        grid: Grid,
        find: Callable[[Names, Column, Grid], np.ndarray],
    ) -> tuple[np.ndarray, np.ndarray]:
        parts = zip((self.entities, self.relations, self.entities), columns, strict=True)
        triples = np.stack([find(names, column, grid) for names, column in parts], axis=1)
        unknown = ((triples == NEW) & np.stack([x.where(bool) for x in columns], axis=1)).any(1)
        if count := unknown.sum():
            notice(f"{grid.name}: skipped {count:,} rows that name something unknown.")
        return triples[~unknown], np.flatnonzero(~unknown)

    def with_types_if_needed(self, table: TripleTable) -> TripleTable:
        """Where ids were numbered within each type, the model's labels are type:id."""
        if table.has_types:
            heads, _, tails = (qualified := table.qualified()).triples
            if self.entities.index.isin(heads.values + tails.values).any():
                return qualified
        return table


def numbers_if_known(names: Names, column: Column, _: Grid) -> np.ndarray:
    """(rows,): NEW for an unknown name, a near miss and an ambiguous one alike."""
    numbers = names.numbers(column.values)
    for at in np.flatnonzero(numbers == NEW):
        with suppress(InputError):
            number = names.of_cell(column.values[at])
            numbers[at] = NEW if number is None else number
    return numbers[column.codes]


def numbers_of(names: Names, column: Column, grid: Grid) -> np.ndarray:
    """(rows,): NEW only for an empty cell."""
    return distinct_numbers(names, column, grid, False, "")[column.codes]


def _numbers_or_new(names: Names, column: Column, grid: Grid) -> np.ndarray:
    """(rows,): NEW for a name that is like no known one."""
    return distinct_numbers(names, column, grid, True, "")[column.codes]


def distinct_numbers(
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
