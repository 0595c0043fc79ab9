"""Triples from a file or frame, row by row, for a model to look up."""

from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

import numpy as np

from transkg.settings.data import TableSettings
from transkg.sources.builder import GraphBuilder
from transkg.sources.rdf.terms import statements_of
from transkg.sources.reader import Input, Reader, grid_of
from transkg.sources.tables import checks
from transkg.sources.tables.grid import Column, Grid
from transkg.sources.tables.layouts import TRIPLES
from transkg.sources.tables.triples import TripleTable
from transkg.sources.usable import check_graph

# The columns of our own answers, which are no news when they come back.
ANSWERS = {
    "score",
    "probability",
    "verdict",
    "known",
    "implied",
    "suspicion",
    "query",
    "reason",
    "suggested",
}
ANSWERS |= {"support", "support_names", *(f"{x}_name" for x in (*TRIPLES.usual, "suggested"))}


class Listed(NamedTuple):
    table: TripleTable
    reader: Reader  # its builder has the types and names that came along, and the notes


def read_listed(
    given: Input,
    settings: TableSettings,
    relations: Container[str] | None,
    keeps_columns: bool = False,
) -> Listed:
    """A table keeps its rows. RDF's triples come sorted, each once.

    Triples that may bring new entities come with the model's `relations`, and then a doubt about
    the table is a refusal, as it is in the pipeline.
    """
    reader = Reader(builder := GraphBuilder(), settings)
    layout = reader.layout(TRIPLES)
    if isinstance(grid := grid_of(given, "triples", layout), Grid):
        table = TripleTable.of(grid, layout, relations)
        if not statements_of(*table.triples):
            unused = [x for x in table.unused if x not in ANSWERS and not keeps_columns]
            reader.note(table.grid, unused)
            if relations is not None:
                checks.check_spaces(table.grid, list(table.triples[::2]), (), set())
            return Listed(table, reader)
    reader.triples([(grid, "all")])
    source = grid if isinstance(grid, Path) else grid.source
    check_graph(str(source), graph := builder.build(), builder.notes)
    columns = list(map(Column.of, graph.labels(graph.splits["all"])))
    rows = Grid(source, list(layout.usual), columns, lines=np.zeros(len(columns[0]), int))
    return Listed(TripleTable.of(rows, TRIPLES, None), reader)
