"""The columns that each kind of table has, and the names by which a header may call them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from transkg.errors import InputError


@dataclass(frozen=True)
class Layout:
    columns: dict[str, str]  # each column's other names; those after a "|" count only if need be
    filled: int  # how many of the first columns can have no empty cell
    needed: int  # how many of the first columns a table must have
    open_ended: bool = False  # whether the last column can repeat

    def __str__(self) -> str:
        return ", ".join(list(self.columns)[: self.needed])

    def candidates(self, header: Sequence[str]) -> dict[str, list[int]]:
        """For each column, the cells that name it best."""
        names, found = [_plain(cell) for cell in header], dict[str, list[int]]()
        for column, others in self.columns.items():
            taken = {at for places in found.values() for at in places}
            free = [at for at in range(len(header)) if at not in taken]
            exact = [at for at in free if header[at].strip().lower() == column]
            tiers = [
                [at for at in free if names[at] in tier.split()]
                for tier in (column, *others.split("|"))
            ]
            repeats = self.open_ended and column == list(self.columns)[-1]
            found[column] = next(filter(None, tiers if repeats else [exact, *tiers]), [])
        return found

    def is_header(self, row: Sequence[str]) -> bool:
        return all(list(self.candidates(row).values())[: self.needed])

    def places(self, header: Sequence[str], where: str) -> list[int]:
        """Where each column is. Columns of other names are left out."""
        places = []
        for number, (column, found) in enumerate(self.candidates(header).items(), 1):
            if len(found) > 1 and not (self.open_ended and number == len(self.columns)):
                rivals = " and ".join(repr(header[at]) for at in found)
                raise InputError(
                    f"{where}: {rivals} could each be the {column}; name just one `{column}`"
                )
            if not found and number <= self.needed:
                raise InputError(
                    f"{where}: no column is named `{column}`; found {', '.join(header)}"
                )
            places += found
        return places


def _plain(name: str) -> str:
    """The gist of a column's name: "head" for "Head_Entity ID"."""
    letters = re.sub(r"[\W_]", "", name.lower())
    return re.sub(r"(?<=..)(entity|node)?(id|iri|uri|name|label)?$|(?<=^type)\d$", "", letters)


RELATION = "predicate | property rel relationship relationtype reltype pred r p"
FACTS = Layout(
    {
        "head": "subject | subj h s | source src from start entity1 node1",
        "relation": f"{RELATION} | edge edgetype etype | type label",
        "tail": "object | obj t o | target dst to end entity2 node2",
        "label": "labels truth y",
    },
    filled=3,
    needed=3,
)
RELATION_TYPES = Layout(
    {"relation": RELATION, "domain": "headtype", "range": "tailtype"}, filled=1, needed=3
)
ENTITY_TYPES = Layout(
    {"entity": "instance subject node | id name", "type": "types class"},
    filled=1,
    needed=2,
    open_ended=True,
)


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[list[str]]  # in the layout's order
    lines: Sequence[int]  # where each row stands in the file
    headed: bool
    ignored: dict[str, set[str]] = field(default_factory=dict)  # the values of the other columns

    def fault(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.path}:{self.lines[row]}: {cause}")

    def checked(self, layout: Layout) -> "Table":
        for name, column in zip(list(layout.columns)[: layout.filled], self.columns, strict=False):
            labels = set(column)
            if blank := {label for label in labels if not label.strip()}:
                raise self.fault(
                    first_row(column, blank), f"the {name} is empty; expected {layout}"
                )
            if odd := set(filter(re.compile(r"[\t\r\n\0]").search, labels)):
                row = first_row(column, odd)
                raise self.fault(
                    row, f"the {name} holds a tab, line break or NUL: {column[row][:80]!r}"
                )
        return self


def first_row(column: list[str], labels: set[str]) -> int:
    return next(row for row, label in enumerate(column) if label in labels)
