"""Tables that describe nodes, by name, description and type, or relations, by domain and range."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from transkg.sources.tables import checks
from transkg.sources.tables.grid import Column, Grid
from transkg.sources.tables.layouts import NODES, Layout, Places
from transkg.sources.tables.triples import id_space, unguarded, unpadded


@dataclass(frozen=True)
class NodeTable:
    grid: Grid
    places: Places
    ids: Column
    texts: dict[str, Column]  # name and description, if it has them
    types: list[Column]  # a cell is empty where the row has no type
    space: Column | None  # the type within which each id is numbered, if ids are numbered so

    @classmethod
    def of(cls, grid: Grid, layout: Layout) -> Self:
        places = layout.places(grid)
        if not layout.chosen:
            _raise_doubts(grid, layout, places)
        ids = unpadded(grid.columns[places["id"]])
        checks.check_labels(grid, "id", ids)
        texts: dict[str, Column] = {
            role: unguarded({role: grid.columns[places[role]]})[role]
            for role in ("name", "description")
            if role in places
        }
        types = [grid.columns[at] for at in _type_columns(grid, layout, places)]
        types = [column.map(str.strip) for column in types]
        space = id_space(grid, places["id"])
        space = types[0] if space is None and types else space
        return cls(grid, places, unguarded({"id": ids})["id"], texts, types, space)

    def unused(self, layout: Layout) -> list[str | int]:
        used = {*self.places.values(), *_type_columns(self.grid, layout, self.places)}
        others = (at for at in range(len(self.grid.columns)) if at not in used)
        return [self.grid.title(at) for at in others if any(self.grid.columns[at].values)]


def split_types(cell: str) -> list[str]:
    """A node table lists several types as A|B or A;B, and Neo4j's APOC as :A:B."""
    parts = cell.split(":") if cell.startswith(":") else re.split("[|;]", cell)
    return [part.strip() for part in parts if part.strip()]


def _type_columns(grid: Grid, layout: Layout, places: Places) -> list[int]:
    if grid.header is None:
        return [places["type"]] if "type" in places else []
    return layout.candidates(grid.header)["type"]


def _raise_doubts(grid: Grid, layout: Layout, places: Places) -> None:
    if len(places) == 1 or (grid.header is None and len(grid.columns) > len(places)):
        raise grid.fault(
            f"no header says which column has names, descriptions or types. {layout.advice(grid, places)}"
        )
    if grid.header is not None or len(grid.columns[0].values) < checks.ENOUGH_ROWS:
        return
    entities, values = (len(column.values) for column in grid.columns)
    if "name" in places and 2 * values < entities:
        raise grid.fault(
            f"column 2 has only {values:,} different values for {entities:,} ids, more like types "
            f"than names. Say which, as in {layout.setting({'id': 1, 'type': 2})}"
        )
    if "type" in places and _each_has_its_own(grid):
        raise grid.fault(
            "every id has a type of its own, more like a name. List the table under `nodes`, with "
            f"{NODES.setting({'id': 1, 'name': 2})}, or add a header that names entity and type"
        )


def _each_has_its_own(grid: Grid) -> bool:
    ids, types = grid.columns
    unique = np.bincount(types.codes)[types.codes] == 1
    return len(np.unique(ids.codes[unique])) > 0.9 * len(ids.values)
