"""Answers as a table for people, or as TSV, JSON or N-Triples for programs."""

import re
import sys
from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain
from typing import Any
from urllib.parse import quote

import pandas as pd

from transkg.errors import InputError
from transkg.query.frames import FACT_COLUMNS, in_one_cell
from transkg.query.names import PREFIXES, UNNAMED, local_name

SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.\-]*:")
BARRED = re.compile(
    r'[\x00-\x20\x7f-\x9f<>"{}|^`\\\[\]]|%(?![0-9A-Fa-f]{2})|#(?=.*#)'
)  # from an IRI
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def show(rows: pd.DataFrame, output: str | None) -> None:
    output = output or ("table" if sys.stdout.isatty() else "tsv")
    if output != "table":
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")  # type: ignore[union-attr]
    lines = {"table": _table, "tsv": _tsv, "json": _json, "nt": _ntriples}[output](rows)
    sys.stdout.writelines(f"{line}\n" for line in lines)


def _cells(column: pd.Series, name: Callable[[str], str], number: str) -> list[str]:
    values: list[Any] = column.tolist()
    if column.name == "support":
        return [
            "; ".join(" ".join(map(name, fact)) for fact in path) if path else "" for path in values
        ]
    if column.name in (*FACT_COLUMNS, "entity"):
        return list(map(name, values))
    return (
        [number % each for each in values] if column.dtype.kind == "f" else list(map(str, values))
    )


def _table(rows: pd.DataFrame) -> Iterable[str]:
    """With local names, apart from those that two labels of a column share."""
    columns = []
    for heading, column in rows.items():
        cells = _cells(column, local_name, "%.3f")
        if heading in (*FACT_COLUMNS, "entity"):
            shared = column.groupby(pd.Series(cells)).transform("nunique") > 1
            cells = column.where(shared, pd.Series(cells)).tolist()
        if any(cells) or not cells:
            cells = [CONTROL.sub("�", cell) for cell in (str(heading), *cells)]
            align = str.rjust if column.dtype.kind == "f" else str.ljust
            width = max(map(len, cells))
            columns.append([align(cell, width) for cell in cells])
    return ("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _tsv(rows: pd.DataFrame) -> Iterable[str]:
    columns = [_cells(column, cache(in_one_cell), "%.6g") for _, column in rows.items()]
    return chain(["\t".join(rows.columns)], map("\t".join, zip(*columns, strict=True)))


def _json(rows: pd.DataFrame) -> Iterable[str]:
    return [rows.to_json(orient="records", double_precision=7, force_ascii=False)]


def _ntriples(rows: pd.DataFrame) -> Iterable[str]:
    if "head" not in rows:
        raise InputError("--format nt is for facts; use table, tsv or json")
    return (" ".join([*map(_iri, fact), "."]) for fact in rows[list(FACT_COLUMNS)].to_numpy())


@cache
def _iri(label: str) -> str:
    prefix, _, local = label.partition(":")
    if local and prefix in PREFIXES:
        label = PREFIXES[prefix] + local
    if SCHEME.match(label):
        return f"<{BARRED.sub(lambda found: quote(found[0]), label)}>"
    return f"<{UNNAMED}{quote(label)}>"
