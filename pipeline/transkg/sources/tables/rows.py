"""From lines to cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from transkg.errors import InputError
from transkg.sources.files import LONGEST_LINE

SAMPLE_ROWS = 200  # by which a file's habits are judged
WIDEST = 100_000  # cells in a row

Row = tuple[int, list[str]]  # its line, and its cells

csv.field_size_limit(LONGEST_LINE)  # a column that we ignore can hold whole documents


def split_rows(path: Path, lines: list[str], delimiter: str, strict: bool = True) -> Iterator[Row]:
    """The rows that hold something, without their trailing empty cells."""
    if delimiter == " ":
        numbered: Iterable[Row] = enumerate((line.split(None, WIDEST) for line in lines), 1)
    elif delimiter == "\t" and not _all_quoted(lines[:SAMPLE_ROWS]):  # in TSV, a quote is text
        numbered = enumerate((line.rstrip("\n").split("\t", WIDEST) for line in lines), 1)
    else:
        numbered = _quoted_rows(path, lines, delimiter, strict)
    for line, cells in numbered:
        if len(cells) > WIDEST:
            if strict:
                raise InputError(f"{path}:{line}: has over {WIDEST:,} cells, which is the limit")
            del cells[WIDEST:]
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
        cell
        for line in lines
        if "\t" in line
        for cell in line.rstrip("\n").split("\t", WIDEST)
        if cell
    ]
    labels = [cell for cell in cells if cell not in ("1", "-1")]
    return bool(labels) and all(len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in labels)
