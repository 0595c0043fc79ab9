"""Delimited text as people and spreadsheets save it. docs/data.md lists what is accepted."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from transkg.errors import InputError
from transkg.progress import notice
from transkg.sources.files import kind, read_text
from transkg.sources.tables.layouts import Layout, Table

DELIMITERS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", " ": "spaces"}
SAMPLE_ROWS, TITLE_ROWS = 200, 10

Row = tuple[int, list[str]]  # its line, and its cells


csv.field_size_limit(2**26)  # a column that we ignore can hold whole documents


def read_delimited(path: Path, layout: Layout) -> Table:
    lines = io.StringIO(read_text(path), newline=None).readlines()
    rows = _rows(path, lines, _delimiter(path, lines[:SAMPLE_ROWS], layout))
    top = _with_numbered_columns_named(list(islice(rows, TITLE_ROWS)), layout)
    at, header = _header(top, layout), []
    if at is None:
        body = list(chain(_without_titles(path, top, layout), rows))
        widths = Counter(len(cells) for _, cells in body) or Counter([0])
        usual = min(widths.most_common(1)[0][0], len(layout.columns))
        width = max(layout.needed, max(widths) if layout.open_ended else usual)
        places = list(range(width))
    else:
        header = top[at][1]  # files that were joined repeat it
        body = [row for row in chain(top[at + 1 :], rows) if row[1] != header]
        places = layout.places(header, f"{path}:{top[at][0]}")
        _check_titles(path, top[:at], len(header))
        width = len(header)
        if layout.open_ended and places[-1] == width - 1:
            width = max([width, *(len(cells) for _, cells in body)])
            places += range(len(header), width)

    for line, cells in body:
        if len(cells) != width:
            if not layout.filled <= len(cells) < width:
                raise InputError(
                    f"{path}:{line}: expected {layout}; found {len(cells)} cells: {cells[:6]}"
                )
            cells += [""] * (width - len(cells))
    columns = [_unpadded([cells[place] for _, cells in body]) for place in places]
    others = (at for at in range(len(header)) if at not in places)
    ignored = {header[at]: {cells[at].strip() for _, cells in body} for at in others}
    return Table(path, columns, [line for line, _ in body], bool(header), ignored).checked(layout)


def _rows(path: Path, lines: list[str], delimiter: str, strict: bool = True) -> Iterator[Row]:
    """The rows that hold something, without their trailing empty cells."""
    if delimiter == " ":
        numbered: Iterable[Row] = enumerate(map(str.split, lines), 1)
    elif delimiter == "\t" and not _all_quoted(lines[:SAMPLE_ROWS]):  # in TSV, a quote is text
        numbered = enumerate((line.rstrip("\n").split("\t") for line in lines), 1)
    else:
        numbered = _quoted_rows(path, lines, delimiter, strict)
    for line, cells in numbered:
        while cells and not cells[-1].strip(" \t\xa0\x1a"):  # old editors end a file with Ctrl-Z
            cells.pop()
        if cells and not _is_comment(cells, delimiter):
            yield line, cells


def _is_comment(cells: list[str], delimiter: str) -> bool:
    """A label can start with # too, so a line that splits like a row and not like prose is a row."""
    if len(cells) == 1 or delimiter == " ":
        return cells[0].startswith("#") if len(cells) == 1 else not cells[0].strip("#")
    return (
        delimiter != "\t"
        and cells[0].startswith("# ")
        and all(cell[:1] == " " for cell in cells[1:])
    )


def _quoted_rows(path: Path, lines: list[str], delimiter: str, strict: bool) -> Iterator[Row]:
    # As typed by hand: a space after every separator.
    spaced = not re.search(rf"{re.escape(delimiter)}\S", "".join(lines[:SAMPLE_ROWS]))
    reader, line = csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=spaced), 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(f"{path}:{line}: a quote is unclosed or misplaced ({error})") from None


def _all_quoted(lines: list[str]) -> bool:
    """Some programs quote every cell of a TSV file; no real labels look like that."""
    cells = [
        cell for line in lines if "\t" in line for cell in line.rstrip("\n").split("\t") if cell
    ]
    labels = [cell for cell in cells if cell not in ("1", "-1")]
    return bool(labels) and all(len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in labels)


def _delimiter(path: Path, sample: list[str], layout: Layout) -> str:
    """The one that reveals a header, or else that gives the most rows their cells."""
    fits = {}
    for delimiter in DELIMITERS:
        rows = list(_rows(path, sample, delimiter, strict=False))
        if delimiter != " " and _header(rows[:TITLE_ROWS], layout) is not None:
            return delimiter
        fits[delimiter] = sum(
            len(cells) >= min(layout.needed, layout.filled + 1) for _, cells in rows
        )
    usual = "," if kind(path) == ".csv" else "\t"
    spaces, best = fits.pop(" "), max(fits.values())
    if 2 * best < spaces and not any("\t" in line for line in sample[-1:]) and usual == "\t":
        return " "
    if not best:
        return usual
    if 2 * fits["\t"] > best:  # labels hold commas often, and tabs never
        return "\t"
    first, *others = (delimiter for delimiter, count in fits.items() if count == best)
    if others:
        raise InputError(
            f"{path}:1: {DELIMITERS[first]} and {DELIMITERS[others[0]]} could each be the separator; "
            f"add a header line that names {layout}"
        )
    return first


def _with_numbered_columns_named(top: list[Row], layout: Layout) -> list[Row]:
    """pandas heads unnamed columns 0, 1, 2, which is no fact unless the labels are numbers."""
    names = {str(number): name for number, name in enumerate(layout.columns)}
    if (
        len(top) < 2
        or list(filter(None, top[0][1])) != list(names)[: max(layout.needed, len(top[0][1]) - 1)]
    ):
        return top
    if all("".join(cells).isdecimal() for _, cells in top[1:]):
        return top
    return [(top[0][0], [names.get(cell, cell) for cell in top[0][1]]), *top[1:]]


def _header(top: list[Row], layout: Layout) -> int | None:
    """The header's place; all above it is title. Below a full row, "s p o" is more likely data."""
    below_full_row = False
    for at, (_, cells) in enumerate(top):
        if layout.is_header(cells) and not (below_full_row and max(map(len, cells)) < 3):
            return at
        # With two names out of three it is a header too, and `places` will say which one is missing.
        named = [
            place
            for found in layout.candidates(cells).values()
            for place in found
            if len(cells[place]) > 2
        ]
        if len(named) > 1 and len(cells) >= layout.needed and not below_full_row:
            return at
        below_full_row |= sum(map(bool, cells)) >= layout.needed
    return None


def _check_titles(path: Path, titles: list[Row], width: int) -> None:
    full = [line for line, cells in titles if sum(map(bool, cells)) == width]
    if len(full) > 1:
        raise InputError(
            f"{path}:{full[0]}: rows stand above the header; move the header to the top"
        )
    if full:
        notice(f"{path}:{full[0]}: taken for a title, since it stands above the header")


def _without_titles(path: Path, top: list[Row], layout: Layout) -> list[Row]:
    """Drop leading rows of one cell, unless one could be a row with the wrong separator."""
    for at, (line, cells) in enumerate(top):
        if len(cells) > 1:
            return top[at:]
        if (
            len(re.split(r"[,;|\t]", cells[0])) == layout.needed
            or len(cells[0].split()) == layout.needed
        ):
            raise InputError(
                f"{path}:{line}: {cells[0]!r} is either a title or a row with another separator; "
                f"correct it, or add a header line below it that names {layout}"
            )
    return top


def _unpadded(column: list[str]) -> list[str]:
    """Spaces belong to a label, unless most of a column has them: then they align it."""
    sample = column[:SAMPLE_ROWS]
    padded = sum(cell != cell.strip() for cell in sample)
    return [cell.strip() for cell in column] if padded > max(1, len(sample) / 2) else column
