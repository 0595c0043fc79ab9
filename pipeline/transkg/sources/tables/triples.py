"""A table of triples, checked. Files and frames, to train on or to score, all come through here."""

import re
from collections.abc import Container
from dataclasses import dataclass
from typing import Self

import numpy as np

from transkg.graph.labels import FORMULA, from_cell
from transkg.sources.tables import checks, truth
from transkg.sources.tables.grid import Column, Grid
from transkg.sources.tables.layouts import Layout, Places

ONLY_RELATION = "links_to"  # of a table without a column of relations
ENDS = ("head", "tail")
MEASURES = re.compile(r"(?i).*(weight|score|count|confidence|probability|time|date|year).*")
WHOLE_FLOAT = re.compile(r"-?\d+\.0")
ID_SPACE = re.compile(r"(?i).*:(?:\w+_)?id\((.+)\)\s*")  # Neo4j's :START_ID(Drug)


@dataclass(frozen=True)
class TripleTable:
    grid: Grid  # the rows that state a triple
    places: Places
    columns: dict[str, Column]  # head, relation and tail; head_type and tail_type if it has them
    true: np.ndarray  # (rows,): false for a row that is labelled false or negated
    nodes: Grid | None  # the rows that describe a node instead, as in Neo4j's APOC export

    @classmethod
    def of(cls, grid: Grid, layout: Layout, relations: Container[str] | None) -> Self:
        """`relations` are those known so far, by which a doubtful table may be recognised.
        With None the table raises no doubt: the caller will look up every label."""
        if not len(grid) and grid.header is None:
            grid = Grid(grid.source, list(layout.usual), [Column.of([])] * 3, grid.lines)
        places = _places(grid, layout)
        grid, nodes = _apart_from_nodes(grid, places)
        if relations is not None:
            _raise_doubts(grid, layout, places, relations)
        columns = {role: grid.columns[places[role]] for role in layout.usual if role in places}
        columns = {role: unpadded(column) for role, column in columns.items()}
        columns.setdefault("relation", Column.of([ONLY_RELATION]).take(np.zeros(len(grid), int)))
        for role, column in columns.items():
            checks.check_labels(grid, role, column)
        columns = _with_whole_numbers(unguarded(columns)) | _types(grid, places)
        return cls(grid, places, columns, truth.true_rows(grid, layout, places), nodes)

    @property
    def triples(self) -> tuple[Column, Column, Column]:
        return self.columns["head"], self.columns["relation"], self.columns["tail"]

    @property
    def true_triples(self) -> list[Column]:
        return [column.take(self.true) for column in self.triples]

    @property
    def has_types(self) -> bool:
        return "head_type" in self.columns or "tail_type" in self.columns

    @property
    def unused(self) -> list[str | int]:
        """The titles of the columns that hold something, and have no role."""
        return [self.grid.title(at) for at in _unused(self.grid, self.places)]

    def typed_ends(self) -> list[tuple[Column, Column]]:
        """The heads and tails that have a type column, each paired with that column."""
        typed = [end for end in ENDS if f"{end}_type" in self.columns]
        return [(self.columns[end], self.columns[f"{end}_type"]) for end in typed]

    def qualified(self) -> TripleTable:
        """With each entity's label as `type:id`, for ids that are numbered within each type."""
        typed = [end for end in ENDS if f"{end}_type" in self.columns]
        ends = {end: qualified(self.columns[end], self.columns[f"{end}_type"]) for end in typed}
        return TripleTable(self.grid, self.places, self.columns | ends, self.true, self.nodes)


def qualified(ids: Column, types: Column) -> Column:
    rows = zip(ids.tolist(), types.tolist(), strict=True)
    return Column.of(f"{type_}:{id_}" if type_ else id_ for id_, type_ in rows)


def id_space(grid: Grid, at: int) -> Column | None:
    """The type that a Neo4j header gives all the ids of a column."""
    found = ID_SPACE.fullmatch(str(grid.title(at)))
    return Column.of([found[1]]).take(np.zeros(len(grid), int)) if found else None


def unpadded(column: Column) -> Column:
    """Spaces belong to a label, unless most of a column has them: then they align it."""
    padded = np.count_nonzero(column.where(lambda cell: cell != cell.strip()))
    return column.map(str.strip) if padded > max(1, len(column) / 2) else column


def unguarded(columns: dict[str, Column]) -> dict[str, Column]:
    """If all cells that look like formulas start with an apostrophe, as in our TSV, it is no part of them."""
    formulas = [v for column in columns.values() for v in filter(FORMULA.match, column.values)]
    guarded = formulas and all(cell.startswith("'") for cell in formulas)
    return {role: column.map(from_cell) for role, column in columns.items()} if guarded else columns


def _with_whole_numbers(columns: dict[str, Column]) -> dict[str, Column]:
    """One missing value makes pandas write a column's 5 as 5.0, beside the other column's 5."""
    for end, other in (ENDS, ENDS[::-1]):
        own, others = columns[end].values, columns[other].values
        if all(map(WHOLE_FLOAT.fullmatch, own)) and all(v.lstrip("-").isdecimal() for v in others):
            return columns | {end: columns[end].map(lambda cell: cell.removesuffix(".0"))}
    return columns


def _places(grid: Grid, layout: Layout) -> Places:
    """Each role's column: as the layout finds it, corrected by what the columns hold."""
    places, chosen = layout.places(grid), layout.chosen
    if "label" not in chosen:
        if grid.header is None and not chosen.keys() >= set(ENDS) and len(grid.columns) == 4:
            fourth = grid.columns[3]
            if truth.is_truth(fourth) or (truth.resembles_truth(fourth) and "-1" in fourth.values):
                places["label"] = 3
        elif "label" in places and not truth.resembles_truth(grid.columns[places["label"]]):
            del places["label"]
    if "negated" not in chosen.keys() | places.keys():
        negations = [at for at in _unused(grid, places) if truth.is_negation(grid.columns[at])]
        places |= {"negated": negations[0]} if negations else {}
    types = {f"{end}_type" for end in ENDS}
    if len(places.keys() & types) == 1 and not chosen.keys() & types:
        places = {role: at for role, at in places.items() if role not in types}  # a source's type?
    return places


def _unused(grid: Grid, places: Places) -> list[int]:
    others = (at for at in range(len(grid.columns)) if at not in places.values())
    return [at for at in others if any(map(str.strip, grid.columns[at].values))]


def _raise_doubts(grid: Grid, layout: Layout, places: Places, relations: Container[str]) -> None:
    unused = _unused(grid, places)
    if grid.header is None:
        checks.check_first_row(grid, layout, places)
    if layout.chosen.keys() >= set(ENDS):
        return
    unexplained = [at for at in unused if not _is_measure(grid, at)]
    if grid.header is None:
        if unexplained:
            raise grid.fault(
                f"the table has {len(grid.columns)} columns and no header. {layout.advice(grid, places)}"
            )
        checks.check_order(grid, layout, places, relations)
    elif "relation" not in places and "relation" not in layout.chosen and unexplained:
        raise grid.fault(
            "no column is named `relation`. "
            f"{layout.advice(grid, places | {'relation': _fewest_values(grid, unexplained)})}; "
            "if all rows have one relation, leave `relation` out"
        )
    elif labels := [at for at in unused if _titled(grid, at) == "label"]:
        if (
            "relation" in places.keys() - layout.chosen
            and _titled(grid, places["relation"]) == "type"
        ):
            raise grid.fault(  # Gephi's Type says Directed, and its Label is the relation
                "the columns `type` and `label` could each be the relation. "
                f"{layout.advice(grid, places | {'relation': labels[0]})}"
            )
    elif "relation" in places and _may_be_truth(grid, places["relation"]):
        others = {role: at for role, at in places.items() if role != "relation"}
        truth.check_unused(grid, layout, others, [places["relation"]])
    if not {"label", "negated"} & (places.keys() | layout.chosen.keys()):
        truth.check_unused(grid, layout, places, unused)


def _titled(grid: Grid, at: int) -> str:
    return str(grid.title(at)).strip().lower()


def _may_be_truth(grid: Grid, at: int) -> bool:
    """A column named `label` holds relations in some tables, and true or false in others."""
    return "label" in _titled(grid, at) and truth.is_truth(grid.columns[at])


def _fewest_values(grid: Grid, columns: list[int]) -> int:
    return min(columns, key=lambda at: len(grid.columns[at].values))


def _is_measure(grid: Grid, at: int) -> bool:
    """Whether a column holds weights or dates. In a table with a header, integers may be relations."""
    if grid.header is not None and (not (name := grid.header[at].strip()) or MEASURES.match(name)):
        return True
    values = [value.strip() for value in grid.columns[at].values if value.strip()]
    others = [value for value in values if not checks.MEASURE.fullmatch(value)]
    integers = all(value.lstrip("+-").isdecimal() for value in others)
    return integers and (grid.header is None or len(others) < len(values))


def _apart_from_nodes(grid: Grid, places: Places) -> tuple[Grid, Grid | None]:
    if not grid.header or "_id" not in grid.header:
        return grid, None
    edge = np.any([grid.columns[places[end]].where(str.strip) for end in ENDS], axis=0)
    if not (node := ~edge & grid.columns[grid.header.index("_id")].where(str.strip)).any():
        return grid, None
    nodes, own = (
        grid.take(node),
        [at for at in range(len(grid.header)) if at not in places.values()],
    )
    header, columns = [grid.header[at] for at in own], [nodes.columns[at] for at in own]
    return grid.take(~node), Grid(grid.source, header, columns, nodes.lines, grid.header_line)


def _types(grid: Grid, places: Places) -> dict[str, Column]:
    types = {}
    for end in ENDS:
        if (role := f"{end}_type") in places:
            types[role] = grid.columns[places[role]].map(str.strip)
        elif (space := id_space(grid, places[end])) is not None:
            types[role] = space
    return types
