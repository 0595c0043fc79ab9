"""Answers as a table for people, or as TSV, JSON or N-Triples for programs."""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from transkg.api.readable import holds_paths, readable
from transkg.errors import InputError
from transkg.graph.labels import OWN_NAMESPACE, as_cell, as_iri, printable

TRIPLE = ["head", "relation", "tail"]
LINES_AT_ONCE = 4096
WIDEST = 60  # a longer cell pushes its own row's later cells aside, and no other row's


def show(rows: pd.DataFrame, output: str | None, base: str | None = None) -> None:
    output = output or ("table" if sys.stdout.isatty() else "tsv")
    if base and (output != "nt" or as_iri(base) != base):
        raise InputError(
            "--base is for --format nt, and must be an IRI such as http://example.org/"
        )
    if output != "table":
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")  # type: ignore[union-attr]
    if output == "tsv":
        sys.stdout.buffer.writelines(_tsv(rows))
        return
    if output == "nt":
        lines = _ntriples(rows, base or OWN_NAMESPACE)
    else:
        lines = {"table": _table, "json": _json}[output](rows)
    sys.stdout.writelines(f"{line}\n" for line in lines)


def _cells(column: pd.Series, text: Callable[[str], str], number: str) -> list[str]:
    values: list[Any] = column.tolist()
    if holds_paths(column):
        return ["; ".join(" ".join(map(text, triple)) for triple in path) for path in values]
    if column.dtype.kind == "f":
        return ["" if each != each else number % each for each in values]
    if column.dtype.kind == "O":
        return [text(each) if isinstance(each, str) else "" for each in values]
    return list(map(str, values))


def _table(rows: pd.DataFrame) -> Iterable[str]:
    if "speaks" not in rows or "confidence" not in rows:
        return _aligned(rows)
    # An explanation says its triple once, above the reasons.
    first = list(rows).index("speaks")
    return [*_aligned(rows.iloc[:1, :first]), "", *_aligned(rows.iloc[:, first:])]


def _aligned(rows: pd.DataFrame) -> Iterable[str]:
    columns = []
    for heading, column in readable(rows).items():
        cells = _cells(column, str, "%.3f")
        if any(cells) or not cells:
            cells = [printable(cell) for cell in (str(heading), *cells)]
            align = str.rjust if column.dtype.kind == "f" else str.ljust
            width = min(max(map(len, cells)), WIDEST)
            columns.append([align(cell, width) for cell in cells])
    return ("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _tsv(rows: pd.DataFrame) -> Iterator[bytes]:
    """Many lines at a time. A million of them repeat few texts, and each is encoded once."""
    yield "\t".join(map(as_cell, rows.columns)).encode() + b"\n"
    columns = [_encoded(column) for _, column in rows.items()]
    for start in range(0, len(rows), LINES_AT_ONCE):
        cells = (column[start : start + LINES_AT_ONCE] for column in columns)
        yield b"\n".join(map(b"\t".join, zip(*cells, strict=True))) + b"\n"


def _encoded(column: pd.Series) -> list[bytes]:
    if column.dtype.kind == "f" and column.notna().all():
        return (b"%.6g " * len(column) % tuple(column.tolist())).split()
    if holds_paths(column):
        places = (filled := column.to_numpy().astype(bool)).cumsum() * filled - 1
        distinct = column[filled]
    else:
        places, values = pd.factorize(column)
        distinct = pd.Series(values, dtype=column.dtype)
    texts = [*_cells(distinct, cache(as_cell), "%.6g"), ""]  # the last for the place -1
    return np.array([text.encode() for text in texts], object)[places].tolist()


def _json(rows: pd.DataFrame) -> Iterable[str]:
    return [rows.to_json(orient="records", double_precision=7, force_ascii=False)]


def _ntriples(rows: pd.DataFrame, base: str) -> Iterable[str]:
    """Each triple's probability follows it as a comment."""
    if "head" not in rows or "speaks" in rows:
        raise InputError("--format nt is for triples; use table, tsv or json")
    iri, probabilities = (
        cache(partial(as_iri, base=base)),
        _cells(rows["probability"], str, " # %.3g"),
    )
    lines = zip(rows[TRIPLE].to_numpy(), probabilities, strict=True)
    return (f"<{iri(h)}> <{iri(r)}> <{iri(t)}> .{comment}" for (h, r, t), comment in lines)
