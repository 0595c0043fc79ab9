"""Queries from a file or frame: rows of head, relation and tail, each with one cell empty."""

from dataclasses import replace

import numpy as np

from transkg.errors import InputError
from transkg.settings.data import TableSettings
from transkg.sources.builder import GraphBuilder
from transkg.sources.reader import Input, Reader, grid_of
from transkg.sources.tables.grid import Column, Grid
from transkg.sources.tables.layouts import TRIPLES
from transkg.sources.tables.triples import unpadded

# Whichever part all the queries ask for may lack its column.
QUERIES = replace(TRIPLES, roles={role: TRIPLES.roles[role] for role in TRIPLES.usual}, filled=1)
ASKED = ("", "?")


def read_queries(given: Input, settings: TableSettings) -> tuple[Grid, list[Column]]:
    """The table, and its three columns, in which what is asked for is the empty text."""
    layout = Reader(GraphBuilder(), settings).layout(QUERIES)
    if not isinstance(grid := grid_of(given, "queries", layout), Grid):
        raise InputError(f"{grid}: queries must be a table, since RDF has no empty cells")
    if grid.header is None:
        places = replace(layout, required=layout.usual[: len(grid.columns)]).places(grid)
    else:
        places = replace(layout, required=()).places(grid)
    empty = Column.of([""]).take(np.zeros(len(grid), int))
    columns = [
        unpadded(grid.columns[places[role]]).map(_blank_if_asked) if role in places else empty
        for role in layout.usual
    ]
    if (wrong := np.sum([each.where(bool) for each in columns], axis=0) != 2).any():
        cause = "a query has two of head, relation and tail, and leaves the third empty"
        raise grid.fault(cause, int(wrong.argmax()))
    return grid, columns


def _blank_if_asked(cell: str) -> str:
    return "" if cell.strip() in ASKED else cell
