"""Datasets kept as numeric ids beside tables of names: OpenKE's folders, and DBpedia98K."""

from collections.abc import Iterator
from pathlib import Path

from transkg.errors import InputError
from transkg.graph.graph import SPLITS
from transkg.sources.builder import GraphBuilder
from transkg.sources.files import read_text

Names = dict[str, str]  # by id


def read_openke(folder: Path, builder: GraphBuilder, encoding: str) -> None:
    """OpenKE's rows are head, tail, relation, in that order."""
    entities, relations = (
        read_names(folder / f"{name}2id.txt", encoding) for name in ("entity", "relation")
    )
    for split in SPLITS:
        heads, tails, middles = read_ids(
            folder / f"{split}2id.txt", entities, entities, relations, encoding=encoding
        )
        builder.add_triples(split, heads, middles, tails)


def read_names(path: Path, encoding: str = "UTF-8") -> Names:
    """Rows of a name, then its id."""
    names: Names = {}
    seen: set[str] = set()
    for line, text in _rows(path, encoding):
        *name, number = text.rsplit("\t" if "\t" in text else None, 1)
        number = number.strip()
        if not name or not number.isdecimal() or "\t" in name[0]:
            raise InputError(
                f"{path}:{line}: expected a name, a tab and an id; found {text[:80]!r}"
            )
        if number in names or name[0] in seen:
            raise InputError(f"{path}:{line}: the name or the id is listed twice: {text[:80]!r}")
        names[number] = name[0]
        seen.add(name[0])
    return names


def read_ids(path: Path, *names: Names, encoding: str = "UTF-8") -> list[list[str]]:
    """The file's columns, each translated by its table of names."""
    columns: list[list[str]] = [[] for _ in names]
    for line, text in _rows(path, encoding):
        try:
            for column, table, number in zip(columns, names, text.split(), strict=True):
                column.append(table[number])
        except ValueError:
            raise InputError(
                f"{path}:{line}: expected {len(names)} ids; found {text[:80]!r}"
            ) from None
        except KeyError as error:
            raise InputError(f"{path}:{line}: no name is listed for the id {error}") from None
    return columns


def _rows(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """Numbered lines. A first line that gives their count must be right."""
    lines = read_text(path, encoding).split("\n")
    rows = [(line, text) for line, text in enumerate(lines, 1) if text.strip()]
    if rows and rows[0][1].strip().isdecimal():
        line, count = rows.pop(0)
        if count.strip() != str(len(rows)):
            raise InputError(
                f"{path}:{line}: announces {count.strip()[:20]} rows, but {len(rows):,} follow"
            )
    return iter(rows)
