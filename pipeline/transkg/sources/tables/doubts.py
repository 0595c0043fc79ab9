"""Tables of facts that can be read, but probably not as their author meant."""

import re
from collections import Counter
from collections.abc import Iterable

from transkg.sources.tables.layouts import Table, first_row


def refuse_unknown_header(table: Table) -> None:
    """Column names that we do not know would pass for a fact, but for standing alone in the graph."""
    heads, relations, tails = table.columns[:3]
    if len(heads) < 10 or relations.count(relations[0]) > 1:
        return
    if not all(re.match(r"\W?[^\W\d][\w .#-]*$", column[0]) for column in table.columns[:3]):
        return
    uses = Counter(heads + tails)
    alone = [uses[head] == uses[tail] == 1 for head, tail in zip(heads, tails, strict=True)]
    if alone[0] and 2 * sum(alone) < len(alone):
        raise table.fault(
            0,
            f"{heads[0]!r}, {relations[0]!r} and {tails[0]!r} occur nowhere else, like a header. "
            "If it is one, name the columns head, relation and tail; if not, add that header above",
        )


def refuse_unnamed_labels(table: Table) -> None:
    """To ignore a column of 1 and -1 could turn false facts into true ones."""
    for name, values in table.ignored.items():
        if values == {"1", "-1"} and len(table.columns) == 3:
            cause = f"the column {name!r} holds only 1 and -1"
            raise table.fault(
                0, f"{cause}. If it says which rows are true, name it `label`; if not, remove it"
            )


def refuse_stray_spaces(table: Table, columns: list[list[str]], earlier: Iterable[str]) -> None:
    """`earlier` are the labels of the files read before."""
    labels = set(earlier).union(*columns)
    strays = {label for label in labels if label != (bare := label.strip()) and bare in labels}
    for stray in sorted(strays):
        for spelling in (stray, stray.strip()):
            for column in (column for column in columns if spelling in column):
                cause = f"{stray!r} and {stray.strip()!r} differ only by spaces"
                raise table.fault(
                    first_row(column, {spelling}), f"{cause}; spell it one way, or rename one"
                )
