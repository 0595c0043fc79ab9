"""The columns that each kind of table has, and the names by which a header may call them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from transkg.errors import InputError


@dataclass(frozen=True)
class Layout:
    columns: dict[str, str]  # each column's name, and the other names that it goes by
    filled: int  # how many of the first columns can have no empty cell
    needed: int  # how many of the first columns a table must have
    open_ended: bool = False  # whether the last column can repeat

    def __str__(self) -> str:
        return ", ".join(list(self.columns)[: self.needed])

    def places(self, header: Sequence[str]) -> list[int] | None:
        """Where each column is, if this row is a header. Other columns are ignored."""
        names, places = [_plain(cell) for cell in header], []
        for name, others in self.columns.items():
            found = [names.index(each) for each in (name, *others.split()) if each in names]
            free = [place for place in found if place not in places]
            if not free:
                break
            places.append(free[0])
        if len(places) < self.needed:
            return None
        if self.open_ended:
            places += [
                at
                for at, name in enumerate(names)
                if name == names[places[-1]] and at not in places
            ]
        return places


def _plain(name: str) -> str:
    """ "Head_Entity ID" is "head"."""
    letters = re.sub(r"[\W_]|(?<=\w{4})[ _]?\d+$", "", name.lower())
    return re.sub(r"(?<=...)(entity|node)?(id|iri|uri|name|label)?$", "", letters)


RELATION = "predicate property rel relationship relationtype pred r p"
FACTS = Layout(
    {
        "head": "subject source from src subj h s",
        "relation": f"{RELATION} edge edgetype type label",
        "tail": "object target to dst obj t o",
        "label": "truth",
    },
    filled=3,
    needed=3,
)
RELATION_TYPES = Layout(
    {"relation": RELATION, "domain": "headtype", "range": "tailtype"}, filled=1, needed=3
)
ENTITY_TYPES = Layout(
    {"entity": "instance subject node id name", "type": "types class"},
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

    def fault(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.path}:{self.lines[row]}: {cause}")

    def checked(self, layout: Layout) -> "Table":
        for name, column in zip(list(layout.columns)[: layout.filled], self.columns, strict=False):
            labels = set(column)
            if blank := [label for label in labels if not label.strip()]:
                raise self.fault(
                    min(map(column.index, blank)), f"the {name} is empty; expected {layout}"
                )
            if odd := list(filter(re.compile(r"[\t\r\n\0]").search, labels)):
                row = min(map(column.index, odd))
                raise self.fault(
                    row, f"the {name} holds a tab, line break or NUL: {column[row][:80]!r}"
                )
        return self
