"""Columns that say whether a row is true."""

import numpy as np

from transkg.sources.tables.grid import Column, Grid
from transkg.sources.tables.layouts import Layout, Places

TRUE = {"1", "+1", "1.0", "true", "t", "yes", "y", "positive", "correct"}
FALSE = {"-1", "−1", "-1.0", "0", "0.0", "false", "f", "no", "n", "negative", "incorrect"}
NEGATIONS = {"not", "negated"}  # as in the `qualifier` column of gene and disease annotations

# Columns of yes and no that plainly say something else. `known` is in our own output.
OTHER_FLAGS = {"", "id", "index", "weight", "count", "score", "probability", "known"}
OTHER_FLAGS |= {"directed", "undirected", "inferred", "curated", "reviewed"}


def _words(column: Column) -> set[str]:
    return {value.strip().lower() for value in column.values}


def is_truth(column: Column) -> bool:
    return _words(column) <= TRUE | FALSE


def resembles_truth(column: Column) -> bool:
    """Whether most rows say true or false, or there are only two values to say."""
    says = column.where(lambda cell: cell.strip().lower() in TRUE | FALSE)
    return len(column.values) <= 2 or 2 * says.sum() > len(says)


def is_negation(column: Column) -> bool:
    return bool(words := _words(column) - {""}) and words <= NEGATIONS


def true_rows(grid: Grid, layout: Layout, places: Places) -> np.ndarray:
    """(rows,): false where a row is labelled false, or negated."""
    true = np.ones(len(grid), bool)
    for role, yes, no in (("label", TRUE, FALSE), ("negated", FALSE | {""}, TRUE | NEGATIONS)):
        if role in places:
            words = grid.columns[places[role]].map(lambda cell: cell.strip().lower())
            if (odd := ~words.where((yes | no).__contains__)).any():
                raise grid.fault(
                    f"the column {grid.title(places[role])!r} must say true or false, as 1 and -1 do, "
                    f"got {grid.columns[places[role]][int(odd.argmax())]!r}. If it says something "
                    f"else, give {_without(grid, layout, places, role)}",
                    int(odd.argmax()),
                )
            true &= words.where(yes.__contains__)
    return true


def check_unused(grid: Grid, layout: Layout, places: Places, unused: list[int]) -> None:
    """Refuse an unused column of true and false: ignoring it could read negatives as true triples."""
    for at in unused:
        words, name = _words(grid.columns[at]), grid.header[at] if grid.header else "?"
        flags = words <= TRUE | FALSE and words & TRUE and words & FALSE
        if flags and ("-1" in words or name.strip().lower() not in OTHER_FLAGS):
            titles = {role: grid.title(places[role]) for role in layout.usual if role in places}
            raise grid.fault(
                f"the column {grid.title(at)!r} holds only {' and '.join(sorted(words))}. If it says "
                f"which rows are true, give {layout.setting(titles | {'label': grid.title(at)})}. "
                f"If not, give {layout.setting(titles)}"
            )


def _without(grid: Grid, layout: Layout, places: Places, role: str) -> str:
    titles = {each: grid.title(places[each]) for each in layout.usual if each in places}
    return layout.setting({**titles, role: None})
