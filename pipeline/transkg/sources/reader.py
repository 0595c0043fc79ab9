"""Reads a source's files or frames, of any format, into one GraphBuilder."""

import os
from collections.abc import Iterable, Mapping
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from transkg.errors import InputError
from transkg.graph.graph import LABELLED_FALSE
from transkg.settings.data import TableSettings
from transkg.sources import rdf
from transkg.sources.builder import GraphBuilder
from transkg.sources.files import UNPACKERS, kind
from transkg.sources.formats import table_formats
from transkg.sources.notes import EXAMPLES, Reading
from transkg.sources.rdf.terms import statements_of
from transkg.sources.tables import checks
from transkg.sources.tables.grid import Column, Grid
from transkg.sources.tables.layouts import ENTITY_TYPES, NODES, RELATION_TYPES, TRIPLES, Layout
from transkg.sources.tables.nodes import NodeTable, split_types
from transkg.sources.tables.triples import TripleTable, qualified, unpadded
from transkg.sources.texts import FROM_A_TABLE

Input = Any  # a path, a DataFrame, an array or a list of tuples


def grid_of(given: Input, argument: str, layout: Layout) -> Grid | Path:
    """The table that a file or frame holds; for an RDF file, its path."""
    if isinstance(given, Grid):
        return given
    if not isinstance(given, str | os.PathLike):
        return Grid.of_frame(argument, given)
    if (suffix := kind(path := Path(given))) in rdf.SUFFIXES:
        return path
    if suffix not in (formats := table_formats()):
        raise InputError(
            f"{path}: the name does not tell the format. Accepted, plain or as "
            f"{' '.join(UNPACKERS)}: {' '.join(sorted({*rdf.SUFFIXES, *formats}))}"
        )
    return formats[suffix].read(path, layout)


class Reader:
    """Call `triples` before `nodes` and `types`, which need to know how entities are labelled."""

    def __init__(self, builder: GraphBuilder, settings: TableSettings | None = None) -> None:
        self.builder, self.settings = builder, settings or TableSettings()
        self.qualifies = False  # whether ids are numbered within each type, and labelled type:id

    def layout(self, layout: Layout) -> Layout:
        chosen = getattr(self.settings, layout.key) if layout.key else None
        return layout.given(chosen, self.settings.encoding)

    def triples(self, inputs: Iterable[tuple[Input, str]]) -> None:
        """Each input comes with its split, which is "all" if the split is yet to be made."""
        builder, layout, typed, kinds = self.builder, self.layout(TRIPLES), [], set()
        for given, split in inputs:
            grid = grid_of(given, "valid" if split == "valid" else "triples", layout)
            kinds.add(type(grid))
            if isinstance(grid, Path):
                rdf.read_rdf(grid, builder, split=split)
                continue
            table = TripleTable.of(grid, layout, builder.relations.ids)
            builder.relations(table.columns["relation"].values)
            if table.has_types:
                typed.append(
                    (table, split)
                )  # whether ids recur across types takes all tables to see
            else:
                self._add_triples(table, split)
        self._decide_on_types([table for table, _ in typed])
        for table, split in typed:
            self._add_triples(table.qualified() if self.qualifies else table, split)
        builder.may_hold_our_iris |= len(kinds) > 1

    def _decide_on_types(self, tables: list[TripleTable]) -> None:
        types: dict[str, set[str]] = {}
        for ids, kinds in (pair for table in tables for pair in table.typed_ends()):
            for id_, type_ in set(zip(ids.tolist(), kinds.tolist(), strict=True)):
                types.setdefault(id_, set()).update([type_] if type_ else [])
        shared = sorted(id_ for id_, own in types.items() if len(own) > 1)
        self.qualifies = any(map(str.isdecimal, shared))
        if shared:
            self.builder.notes.tell(
                "Ids are numbered within each type, so entities are labelled type:id."
                if self.qualifies
                else f"{len(shared):,} ids have several types, and each is one entity: {shared[:3]}."
            )

    def _add_triples(self, table: TripleTable, split: str) -> None:
        """Rows labelled false become the negatives of valid and test; elsewhere nothing trains on them."""
        builder, notes, grid = self.builder, self.builder.notes, table.grid
        self.note(grid, table.unused)
        true, false = table.true_triples, [column.take(~table.true) for column in table.triples]
        titles = {role: grid.title(at) for role, at in table.places.items()}
        if statements := statements_of(*true):
            rdf.add_statements(grid.name, [statements], builder, split, titles)
            listed = statements_of(*false)
            false = [Column.of(each) for each in listed.triples] if listed else false
        else:
            heads, relations, tails = table.triples
            for columns, known in (
                ([heads, tails], builder.entities),
                ([relations], builder.relations),
            ):
                checks.check_spaces(grid, columns, known.ids, known.padded)
            builder.add_triples(split, *true)
            counts = {"triples": len(true[0]), "rows labelled false or negated": len(false[0])}
            notes.readings.append(Reading(grid.name, titles, _first_rows(true), counts))
        if len(false[0]) and split in ("valid", "test"):
            builder.add_triples(f"{split}_false", *false)
        elif len(false[0]):
            builder.add_triples(LABELLED_FALSE, *false)
            notes.skipped["labelled_false"] += len(false[0])
        self.describe_ends(table)

    def describe_ends(self, table: TripleTable) -> None:
        """Take the types and names that a table of triples gives its heads and tails."""
        for ids, types in table.typed_ends():
            self.builder.add_types(ids, types)
        if table.nodes is not None:
            self._add_nodes(table.nodes, NODES)

    def nodes(self, given: Input) -> None:
        self._describe(given, "nodes", self.layout(NODES))

    def types(self, given: Input) -> None:
        self._describe(given, "entity_types", self.layout(ENTITY_TYPES))

    def _describe(self, given: Input, argument: str, layout: Layout) -> None:
        if isinstance(grid := grid_of(given, argument, layout), Path):
            rdf.read_rdf(grid, self.builder, split=None)
        elif len(grid):
            self._add_nodes(grid, layout)

    def _add_nodes(self, grid: Grid, layout: Layout) -> None:
        builder, table = self.builder, NodeTable.of(grid, layout)
        ids = self._entities_of(table)
        known = ids.where(lambda id_: id_ in builder.entities.ids or id_ in builder.relations.ids)
        if layout.key and not (known.any() or self.settings.node_columns or builder.lone_nodes):
            raise grid.fault(
                f"none of its ids, such as {ids[0]!r}, is in a triple. {layout.advice(grid, table.places)}"
            )
        self.note(grid, table.unused(layout))
        for text_field, column in table.texts.items():
            builder.texts.add(text_field, zip(ids.tolist(), repeat(FROM_A_TABLE), column.tolist()))
        for column in table.types:
            listed = [split_types(cell) if layout.key else [cell] for cell in column.values]
            rows = np.repeat(np.arange(len(ids)), np.array(list(map(len, listed)))[column.codes])
            builder.add_types(
                ids.take(rows), [t for at in column.codes.tolist() for t in listed[at]]
            )
        shown = [ids, *(grid.columns[at] for role, at in table.places.items() if role != "id")]
        titles = {role: grid.title(at) for role, at in table.places.items()}
        counts = {"nodes": len(ids.values), "rows whose id is in no triple": int((~known).sum())}
        builder.notes.readings.append(Reading(grid.name, titles, _first_rows(shown), counts))

    def _entities_of(self, table: NodeTable) -> Column:
        """A node's label is as the triples have it: with its type, or 5 for a float column's 5.0."""
        known, ids = self.builder.entities.ids, table.ids
        spellings = [ids, ids.map(lambda id_: id_.removesuffix(".0")), ids.map(str.strip)]
        if self.qualifies and table.space is not None:
            spellings.insert(1, qualified(ids, table.space))
        if ids.where(known.__contains__).all():
            return ids
        rows = zip(*(each.tolist() for each in spellings), strict=True)
        return Column.of(next(filter(known.__contains__, row), row[0]) for row in rows)

    def ontology(self, given: Input) -> None:
        layout = self.layout(RELATION_TYPES)
        if isinstance(grid := grid_of(given, "relation_types", layout), Path):
            rdf.read_rdf(grid, self.builder, split=None)
            return
        places = layout.places(grid)
        if grid.header is None and len(grid.columns) > len(places):
            raise grid.fault(f"expected {layout}; found {len(grid.columns)} columns and no header")
        columns = [unpadded(grid.columns[places[role]]) for role in layout.usual]
        checks.check_labels(grid, "relation", columns[0])
        self.note(
            grid, [grid.title(n) for n in range(len(grid.columns)) if n not in places.values()]
        )
        self.builder.add_signatures(*(column.tolist() for column in columns))
        titles: Mapping[str, str | int] = {role: grid.title(at) for role, at in places.items()}
        counts = {"relations": len(columns[0].values)}
        self.builder.notes.readings.append(Reading(grid.name, titles, _first_rows(columns), counts))

    def note(self, grid: Grid, unused: list[str | int]) -> None:
        notes = self.builder.notes
        notes.add_unused(grid.name, unused)
        if grid.comments:
            notes.skipped["commented_out"] += len(grid.comments)
            notes.tell(
                f"{grid.name}:{grid.comments[0]}: skipped as a comment, like every row that starts "
                f"with # ({len(grid.comments):,} in all)."
            )


def _first_rows(columns: list[Column]) -> list[tuple[str, ...]]:
    return [tuple(each[row] for each in columns) for row in range(min(EXAMPLES, len(columns[0])))]
