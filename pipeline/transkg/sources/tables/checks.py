"""Refuses tables that can be read, but probably not as their author meant."""

import re
from collections.abc import Container

import numpy as np

from transkg.sources.tables.grid import Column, Grid
from transkg.sources.tables.layouts import Layout, Places

ENOUGH_ROWS = 10  # to judge a column by its values
UNWRITABLE = re.compile(r"[\t\r\n\0\ud800-\udfff]")
ROUNDED = re.compile(r"\d\.\d{4,}[eE]\+\d\d")
MEASURE = re.compile(
    r"[+-]?(\d*[.,]\d+(e[+-]?\d+)?|\de[+-]\d+)|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}.*", re.I
)
COLUMN_NAME = re.compile(r"\W?[^\W\d][\w .#()-]*")


def check_labels(grid: Grid, role: str, column: Column) -> None:
    if (blank := ~column.where(str.strip)).any():
        advice = (
            "" if grid.is_file else ". If pandas read a label such as NA, use keep_default_na=False"
        )
        raise grid.fault(f"the {role} is empty{advice}", int(blank.argmax()))
    for pattern, cause in (
        (UNWRITABLE.search, "holds a tab, line break, NUL or broken character"),
        (ROUNDED.fullmatch, "is a long number that has lost digits; store the column as text"),
    ):
        if any(map(pattern, column.values)):
            row = int(column.where(pattern).argmax())
            raise grid.fault(f"the {role} {cause}: {column[row][:80]!r}", row)


def check_spaces(
    grid: Grid, columns: list[Column], earlier: Container[str], padded: set[str]
) -> None:
    """No two labels may differ only by surrounding spaces.

    `earlier` has the labels of the tables before, and `padded` gathers those that have such spaces.
    """
    labels = set[str]().union(*(column.values for column in columns))
    padded |= {label for label in labels if label != label.strip()}
    for stray in sorted(padded):
        if (bare := stray.strip()) in labels or (stray in labels and bare in earlier):
            spelling = stray if stray in labels else bare
            rows = np.any([column.where(spelling.__eq__) for column in columns], axis=0)
            raise grid.fault(
                f"{stray!r} and {bare!r} differ only by spaces; spell it one way, or rename one",
                int(rows.argmax()),
            )


def check_first_row(grid: Grid, layout: Layout, places: Places) -> None:
    """Refuse a first row that looks like a header of unknown names rather than a triple."""
    columns = [grid.columns[at] for role, at in places.items() if role in layout.usual]
    if len(grid) < ENOUGH_ROWS or not all(COLUMN_NAME.fullmatch(each[0]) for each in columns):
        return
    relations = grid.columns[places["relation"]].codes if "relation" in places else None
    if relations is not None and relations[0] in relations[1:]:
        return
    heads, tails = (grid.columns[places[role]] for role in ("head", "tail"))
    labels = Column.of(heads.values + tails.values).codes
    ends = np.stack([labels[heads.codes], labels[len(heads.values) + tails.codes]])
    alone = (np.bincount(ends.ravel())[ends] == 1).all(0)
    if alone[0] and 2 * alone.sum() < len(alone):
        names = {role: grid.columns[at][0] for role, at in likeliest_order(grid, places).items()}
        raise grid.fault(
            f"{', '.join(repr(each[0]) for each in columns)} occur nowhere else, like a header. If it "
            f"is one, say which column is which, as in {layout.setting(names)}; if not, add a header"
        )


def check_order(grid: Grid, layout: Layout, places: Places, relations: Container[str]) -> None:
    """Check the column order of a table that does not state it. `relations` are from earlier tables."""
    if "relation" not in places:
        heads, tails = (grid.columns[places[role]].values for role in ("head", "tail"))
        if len({*heads, *tails}) == 2 * len(grid) > 0:
            raise grid.fault(
                f"expected {layout}; found 2 cells a row, and none recurs, as in a list of ids. "
                f"{layout.advice(grid, places)}"
            )
        return
    middle = grid.columns[places["relation"]]
    if len(grid) < ENOUGH_ROWS or middle.where(relations.__contains__).mean() > 0.5:
        return
    if (likelier := likeliest_order(grid, places)) != places:
        stated = {role: at + 1 for role, at in places.items() if role in layout.usual}
        raise grid.fault(
            f"column {places['relation'] + 1} has {len(middle.values):,} different values in "
            f"{len(grid):,} rows, more like entities than relations. If the order is not {layout}, "
            f"say so, as in {layout.setting({role: at + 1 for role, at in likelier.items()})}. "
            f"If it is, give {layout.setting(stated)}"
        )


def likeliest_order(grid: Grid, places: Places) -> Places:
    """Another order of columns, if the relations look like entities and the heads or tails do not."""
    if "relation" not in places:
        return places
    values = {role: set(grid.columns[places[role]].values) for role in ("head", "relation", "tail")}
    if len(middle := values["relation"]) < 5:
        return places
    for end, other in (("tail", "head"), ("head", "tail")):
        own, apart = values[end], not values[end] & values[other]
        first, second = sorted([places[other], places["relation"]])
        if 2 * sum(map(bool, map(MEASURE.fullmatch, own))) > len(own) and apart:
            return {"head": first, "tail": second}  # and a weight or a date
        few = 2 * len(own) <= len(middle) and (apart or 2 * len(own) <= len(values[other]))
        named = {each for each in middle & values[other] if not each.isdecimal()}
        if few or (apart and 2 * len(named) > len(middle)):
            return {"head": first, "relation": places[end], "tail": second}
    return places
