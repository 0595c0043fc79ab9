"""Delimited text as people and spreadsheets save it. docs/data.md lists what is accepted."""

import re
from collections import Counter
from itertools import chain, islice
from pathlib import Path

from transkg.errors import InputError
from transkg.progress import notice
from transkg.sources.files import kind, read_lines
from transkg.sources.tables.layouts import Layout, Table
from transkg.sources.tables.rows import SAMPLE_ROWS, Row, split_rows

DELIMITERS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", " ": "spaces"}
TITLE_ROWS = 10


def read_delimited(path: Path, layout: Layout) -> Table:
    lines = read_lines(path)
    rows = split_rows(path, lines, _delimiter(path, lines[:SAMPLE_ROWS], layout))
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
        if not layout.filled <= len(cells) <= width:
            found = f"{len(cells)} cells: {[cell[:80] for cell in cells[:6]]}"
            raise InputError(f"{path}:{line}: expected {layout}; found {found}")
    ignored = _ignored(header, places, body)
    _unpad(body)
    if layout.open_ended:
        body, places = _one_per_row(body, places), [0, 1]
    columns = [[cells[at] if at < len(cells) else "" for _, cells in body] for at in places]
    return Table(path, columns, [line for line, _ in body], bool(header), ignored).checked(layout)


def _ignored(header: list[str], places: list[int], body: list[Row]) -> dict[str, set[str]]:
    """The values of the other columns, as far as every row reaches."""
    filled = set(range(min((len(cells) for _, cells in body), default=0)) if header else ())
    return {header[at]: {cells[at].strip() for _, cells in body} for at in filled - set(places)}


def _one_per_row(body: list[Row], places: list[int]) -> list[Row]:
    """For a column that repeats. Padding every row to the longest could take any memory."""
    first, repeats = places[0], set(places[1:])
    return [
        (line, [cells[first] if first < len(cells) else "", cell])
        for line, cells in body
        for at, cell in enumerate(cells)
        if at in repeats
    ]


def _delimiter(path: Path, sample: list[str], layout: Layout) -> str:
    """The one that reveals a header, or else that gives the most rows their cells."""
    fits = {}
    for delimiter in DELIMITERS:
        rows = list(split_rows(path, sample, delimiter, strict=False))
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


def _unpad(body: list[Row]) -> None:
    """Spaces belong to a label, unless most of a column has them: then they align it."""
    sample = [cells for _, cells in body[:SAMPLE_ROWS]]
    padded = Counter(
        at for cells in sample for at, cell in enumerate(cells) if cell != cell.strip()
    )
    aligned = {at for at, count in padded.items() if count > max(1, len(sample) / 2)}
    for _, cells in body if aligned else ():
        cells[:] = [cell.strip() if at in aligned else cell for at, cell in enumerate(cells)]
