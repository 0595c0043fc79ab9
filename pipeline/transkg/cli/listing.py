"""Answers as a table for people, or as TSV, JSON or N-Triples for programs."""

import sys
from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain
from typing import Any

import pandas as pd

from transkg.errors import InputError
from transkg.graph.labels import as_cell, as_iri, local_name, printable

TRIPLE = ["head", "relation", "tail"]
PATHS = ("support", "support_names")  # columns whose cells are lists of triples
WIDEST = 60  # a longer cell pushes its own row's later cells aside, and no other row's


def show(rows: pd.DataFrame, output: str | None) -> None:
    output = output or ("table" if sys.stdout.isatty() else "tsv")
    if output != "table":
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")  # type: ignore[union-attr]
    lines = {"table": _table, "tsv": _tsv, "json": _json, "nt": _ntriples}[output](rows)
    sys.stdout.writelines(f"{line}\n" for line in lines)


def _cells(column: pd.Series, text: Callable[[str], str], number: str) -> list[str]:
    values: list[Any] = column.tolist()
    if column.name in PATHS:
        return ["; ".join(" ".join(map(text, triple)) for triple in path) for path in values]
    if column.dtype.kind == "f":
        return [number % each for each in values]
    return list(map(text if column.dtype.kind == "O" else str, values))


def _readable(rows: pd.DataFrame) -> pd.DataFrame:
    """With names in place of ids. Where two ids of a column share a name, the id is shown too."""

    def shown(label: str, name: str) -> str:
        return local_name(label) if name == label else name

    rows = rows.copy()
    for role in rows.columns.intersection([*TRIPLE, "entity"]):
        labels = rows[role]
        stated = rows.pop(f"{role}_name") if f"{role}_name" in rows else labels
        names = pd.Series(list(map(shown, labels, stated)), dtype=object)
        shared = labels.groupby(names).transform("nunique") > 1
        rows[role] = [
            name if not twice else label if name == local_name(label) else f"{name} ({label})"
            for label, name, twice in zip(labels, names, shared, strict=True)
        ]
    if "support" in rows:
        named = rows.pop("support_names") if "support_names" in rows else rows["support"]
        paths = zip(rows["support"], named, strict=True)
        rows["support"] = pd.Series(
            [[list(map(shown, *pair)) for pair in zip(*path, strict=True)] for path in paths],
            dtype=object,
        )
    return rows


def _table(rows: pd.DataFrame) -> Iterable[str]:
    columns = []
    for heading, column in _readable(rows).items():
        cells = _cells(column, str, "%.3f")
        if any(cells) or not cells:
            cells = [printable(cell) for cell in (str(heading), *cells)]
            align = str.rjust if column.dtype.kind == "f" else str.ljust
            width = min(max(map(len, cells)), WIDEST)
            columns.append([align(cell, width) for cell in cells])
    return ("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _tsv(rows: pd.DataFrame) -> Iterable[str]:
    columns = [_cells(column, cache(as_cell), "%.6g") for _, column in rows.items()]
    return chain(["\t".join(rows.columns)], map("\t".join, zip(*columns, strict=True)))


def _json(rows: pd.DataFrame) -> Iterable[str]:
    return [rows.to_json(orient="records", double_precision=7, force_ascii=False)]


def _ntriples(rows: pd.DataFrame) -> Iterable[str]:
    if "head" not in rows:
        raise InputError("--format nt is for triples; use table, tsv or json")
    iri = cache(as_iri)
    return (f"<{iri(h)}> <{iri(r)}> <{iri(t)}> ." for h, r, t in rows[TRIPLE].to_numpy())
