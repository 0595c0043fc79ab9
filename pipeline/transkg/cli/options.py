"""The options that say how to read a table, which several commands take."""

import re
from typing import Annotated, Any

from typer import Option

from transkg.errors import InputError

Columns = Annotated[
    str | None,
    Option(metavar="head=A,relation=B,tail=C", help="Each column's name, or position from 1"),
]
NodeColumns = Annotated[
    str | None, Option(metavar="id=A,name=B", help="The same for --nodes; also description, type")
]
Encoding = Annotated[str | None, Option(help="Of the tables, such as cp1252; default: UTF-8")]


def reading(columns: str | None, node_columns: str | None, encoding: str | None) -> dict[str, Any]:
    """The options that were given, as the keys of a `sources` entry."""
    given = {
        "columns": columns and _roles("--columns", columns),
        "node_columns": node_columns and _roles("--node-columns", node_columns),
        "encoding": encoding,
    }
    return {key: value for key, value in given.items() if value}


def _roles(option: str, text: str) -> dict[str, str | int | None]:
    roles: dict[str, str | int | None] = {}
    for pair in re.split(r",\s*(?=\w+=)", text):  # a column's name may hold a comma
        role, equals, title = pair.partition("=")
        if not equals or role in roles:
            raise InputError(f"{option}: expected each role once, as role=column; got {pair!r}")
        roles[role] = int(title) if title.isdecimal() else title or None
    return roles
