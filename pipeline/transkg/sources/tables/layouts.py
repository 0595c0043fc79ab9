"""The roles of each kind of table's columns, and the names by which a header may call them."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from transkg.sources.tables.grid import Grid

Title = str | int  # a column's name, or its position from 1
Places = dict[str, int]  # each role's column, from 0


@dataclass(frozen=True)
class Layout:
    roles: Mapping[str, str]  # each role's names as `_gist` gives them; worse ones follow a "|"
    usual: tuple[str, ...]  # the order of the columns where there is no header
    required: tuple[str, ...]
    filled: int  # how many cells a row has at least
    key: str = ""  # the setting that names the columns
    last_repeats: bool = False  # whether a row may go on with more cells like its last
    chosen: Mapping[str, Title | None] = field(default_factory=dict)  # that setting's value
    encoding: str = "UTF-8"

    def __str__(self) -> str:
        return ", ".join(self.usual)

    def given(self, chosen: Mapping[str, Title | None] | None, encoding: str | None) -> Self:
        return replace(self, chosen=chosen or {}, encoding=encoding or self.encoding)

    @property
    def chosen_names(self) -> list[str]:
        return [title for title in self.chosen.values() if isinstance(title, str)]

    def order(self, width: int) -> list[str]:
        """The roles of a table without a header. Two columns of triples are heads and tails."""
        return list(self.required if width < len(self.usual) else self.usual)

    def described(self, width: int) -> str:
        return ", ".join(self.order(width))

    def candidates(self, header: Sequence[str]) -> dict[str, list[int]]:
        """For each role, the columns that the user chose for it, or else those that name it best."""
        # One setting serves all of a source's tables, and some may have the usual names instead.
        applies = not self.chosen_names or any(_titled(name, header) for name in self.chosen_names)
        found = {role: _titled(title, header) for role, title in self.chosen.items() if applies}
        gists = [_gist(cell) for cell in header]
        for role, names in self.roles.items():
            if role not in found:
                taken = {at for places in found.values() for at in places}
                free = [at for at in range(len(header)) if at not in taken]
                tiers = [
                    [at for name in tier.split() for at in free if name in gists[at]]
                    for tier in names.split("|")
                ]
                found[role] = list(dict.fromkeys(next(filter(None, tiers), [])))
        return found

    def is_header(self, row: Sequence[str]) -> bool:
        if self.chosen_names and all(_titled(name, row) for name in self.chosen_names):
            return True
        found = replace(self, chosen={}).candidates(row)
        named = sum(map(bool, found.values()))
        return all(found[role] for role in self.required) and named >= min(
            len(self.usual), max(2, len(row))
        )

    def resembles_header(self, row: Sequence[str]) -> bool:
        """Two of the usual names make a header too, and `places` will say what it lacks."""
        found = replace(self, chosen={}).candidates(row)
        named = {at for places in found.values() for at in places if len(row[at]) > 2}
        return len(named) > 1 or any(_titled(name, row) for name in self.chosen_names)

    def ends_with_type(self, header: Sequence[str]) -> bool:
        return len(header) - 1 in self.candidates(header)["type"]

    def places(self, grid: Grid) -> Places:
        """Each role's column. A table that could be read two ways is refused."""
        found = self._by_position(grid) if grid.header is None else self.candidates(grid.header)
        places = {role: columns[0] for role, columns in found.items() if columns}
        for role, columns in found.items():
            if not columns and (title := self.chosen.get(role)) is not None:
                raise grid.fault(f"`{self.key}` gives {title!r} for the {role}; {_found(grid)}")
            if len(columns) > 1 and role != "type":
                titles = " and ".join(repr(grid.title(at)) for at in columns)
                raise grid.fault(f"{titles} could each be the {role}. {self.advice(grid, places)}")
        if len(set(places.values())) < len(places) and "head" in places:
            raise grid.fault(f"`{self.key}` gives one column two roles")
        if missing := [role for role in self.required if role not in places]:
            raise grid.fault(
                f"no column is named `{missing[0]}`; {_found(grid)}. {self.advice(grid, places)}"
            )
        return places

    def _by_position(self, grid: Grid) -> dict[str, list[int]]:
        width = len(grid.columns)
        found = {role: _titled(title, [""] * width) for role, title in self.chosen.items()}
        if not self.chosen.keys() >= set(self.required):
            free = [at for at in range(width) if [at] not in found.values()]
            roles = [role for role in self.order(width) if role not in found]
            found |= {role: [at] for role, at in zip(roles, free, strict=False)}
        return found

    def advice(self, grid: Grid, places: Places) -> str:
        """A setting to suggest for reading the table. Roles without a column get an unused one."""
        if not self.key:
            other = ", or list the table under `nodes` with `node_columns`" * ("id" in self.roles)
            return f"Name the columns {self}{other}"
        free = [at for at in range(len(grid.columns)) if at not in places.values()]
        missing = [role for role in self.order(len(grid.columns)) if role not in places]
        places = places | dict(zip(missing, free, strict=False))
        titles = {role: grid.title(places[role]) for role in self.roles if role in places}
        shown = {role: title for role, title in titles.items() if not role.endswith("_type")}
        return f"Say which column is which, as in {self.setting(shown)}"

    def setting(self, titles: Mapping[str, Title | None]) -> str:
        """As params.yaml has it, and as the commands take it."""
        line = ", ".join(f"{role}: {_in_yaml(title)}" for role, title in titles.items())
        option = ",".join(f"{role}={title or ''}" for role, title in titles.items())
        return (
            f"`{self.key}: {{{line}}}`, or `--{self.key.replace('_', '-')} {shlex.quote(option)}`"
        )


def _in_yaml(title: Title | None) -> str:
    plain = re.fullmatch(r"(?i)(?!(true|false|null)$)[a-z_]\w*", str(title)) and title is not None
    return str(title) if plain else json.dumps(title, ensure_ascii=False)


def _found(grid: Grid) -> str:
    if grid.header is None:
        return f"the table has {len(grid.columns)} columns and no header"
    return f"the table has {', '.join(grid.header[:30])}"


def _titled(title: Title | None, header: Sequence[str]) -> list[int]:
    if not isinstance(title, str):
        return [title - 1] if title and title <= len(header) else []
    exact = [at for at, cell in enumerate(header) if cell == title]
    return exact or [at for at, cell in enumerate(header) if cell.strip().lower() == title.lower()]


def _gist(name: str) -> set[str]:
    """What a name says: "=head_entity id", "headentityid" and "head" for "Head_Entity ID"."""
    exact = f"={name.strip().lower()}"
    name = re.sub(r"\(.*\)\s*$|:(string|int|long|float|double|boolean)(\[\])?$", "", name.lower())
    if keyword := re.fullmatch(r".*:(id|start_id|end_id|type|label)|[_~](label)s?", name.strip()):
        name = {"label": "nodelabels"}.get(word := keyword[1] or keyword[2], word)  # Neo4j, Neptune
    letters = re.sub(r"[\W_]", "", name)
    suffix = r"(?<=..)(entity|node)?(id|iri|uri|curie|name|label)?$|(?<=^type)\d$"
    return {exact, letters, re.sub(suffix, "", letters)}


RELATION = (
    "=relation | =predicate | relation predicate"
    " | property rel relationship relationtype reltype pred r p"
)
TRIPLES = Layout(
    {
        "head": "=head | =subject | head subject | subj h s | source src from start entity1 node1 e1"
        " | xname xindex xid",
        "relation": f"{RELATION} | edge edgetype etype metaedge interaction | type | label nodelabels",
        "tail": "=tail | =object | tail object | obj t o | target dst to end entity2 node2 e2"
        " | yname yindex yid",
        "label": "=label | label truth labels y istrue true correct iscorrect isvalid holds isfact"
        " positive",
        "negated": "negated negation isnegated not false isfalse negative isnegative",
        "head_type": "headtype subjecttype subjectcategory sourcetype xtype",
        "tail_type": "tailtype objecttype objectcategory targettype ytype",
    },
    usual=("head", "relation", "tail"),
    required=("head", "tail"),
    filled=2,
    key="columns",
)
RELATION_TYPES = Layout(
    {"relation": RELATION, "domain": "domain | headtype", "range": "range | tailtype"},
    usual=("relation", "domain", "range"),
    required=("relation", "domain", "range"),
    filled=1,
)
ID = "=entity | =id | id entityid nodeid nodeindex | entity instance subject node identifier curie iri uri"
TYPE = "type types class | kind category nodelabels nodetype entitytype labels"
DESCRIPTION = "description | desc definition comment abstract summary gloss"
NODES = Layout(
    {
        "id": f"{ID} | name",
        "name": "=name | name nodename | entityname displayname title preflabel preferredname | label",
        "description": DESCRIPTION,
        "type": TYPE,
    },
    usual=("id", "name"),
    required=("id",),
    filled=1,
    key="node_columns",
)
ENTITY_TYPES = Layout(
    {
        "id": f"{ID} | name",
        "name": "name nodename",
        "description": DESCRIPTION,
        "type": f"{TYPE} label",
    },
    usual=("id", "type"),
    required=("id", "type"),
    filled=1,
    last_repeats=True,
)
