"""Delimited text as people and spreadsheets save it. docs/data.md lists what is accepted."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from transkg.errors import InputError
from transkg.sources.files import LONGEST_LINE, kind, read_text
from transkg.sources.tables.grid import Grid
from transkg.sources.tables.layouts import Layout
from transkg.sources.tables.rows import WIDEST, Rows

SUFFIXES = {".tsv", ".csv", ".txt", ".tab", ".sif"}

DELIMITERS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", " ": "spaces"}
SAMPLE = re.compile(r"(?:#.*\n|\s*\n)*+(?:.*\n?){,200}")  # the lines to guess the dialect from
QUOTED_CELL = re.compile(r'(?<![^\t\n])"((?:[^"]++|"")*+)"(?![^\t\n])')


def read(path: Path, layout: Layout) -> Grid:
    text = read_text(path, layout.encoding)
    rows = _split(path, text, _delimiter(path, _sample(text), layout))
    if kind(path) == ".sif" and not rows.has_header(layout):
        rows = rows.unrolled(2)  # a row may list several tails, or be a lone node
    return rows.grid(layout)


def _sample(text: str) -> str:
    return found[0] if (found := SAMPLE.match(text)) else ""


def _split(path: Path, text: str, delimiter: str, strict: bool = True) -> Rows:
    """pyarrow splits the text, unless it has quotes.

    The CSV readers of pyarrow and pandas would pass over a misplaced quote, and lose the rows that
    it swallows. They also need rows of one width, and do not say which line a row came from.
    """
    spaced = delimiter in ",;|" and not re.search(rf"{re.escape(delimiter)}\S", _sample(text))
    if '"' in text and delimiter != " " and (delimiter != "\t" or _quotes_cells(text)):
        return _split_quoted(path, text, delimiter, spaced, strict)
    lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
    if delimiter == " ":
        cells = pc.utf8_split_whitespace(pc.utf8_ltrim_whitespace(lines), max_splits=WIDEST)
    elif spaced:  # as typed by hand, with a space after every separator
        cells = pc.split_pattern_regex(lines, f"[{delimiter}] *", max_splits=WIDEST)
    else:
        cells = pc.split_pattern(lines, delimiter, max_splits=WIDEST)
    return Rows.of(path, cells)


def _split_quoted(path: Path, text: str, delimiter: str, spaced: bool, strict: bool) -> Rows:
    lines, rows, ends = io.StringIO(text).readlines(), [], [0]
    reader = csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=spaced)
    usual_limit = csv.field_size_limit(LONGEST_LINE)  # an unused column can hold whole documents
    try:
        for cells in reader:
            rows.append(cells)
            ends.append(reader.line_num)
    except csv.Error as error:
        if strict:
            raise InputError(
                f"{path}:{ends[-1] + 1}: a quote is unclosed or misplaced ({error})"
            ) from None
    finally:
        csv.field_size_limit(usual_limit)
    quoted = np.array([lines[at].startswith('"') for at in ends[:-1]], bool)
    return Rows.of(path, rows, np.array(ends[:-1], np.int64) + 1, quoted)


def _quotes_cells(text: str) -> bool:
    """Whether a program quoted the cells of a TSV file. Otherwise a quote is part of a label.

    Programs quote all text, or else just the cells that need it. To Excel, a comma is such a need.
    """
    quoted, rest = QUOTED_CELL.findall(text), QUOTED_CELL.sub("", text)
    if not quoted or '"' in rest:
        return False
    if not re.search(r"[^\d\s.+-]", "".join(re.findall(r"(?m)^.*\t.*$", rest))):
        return True
    needs_quotes = re.compile(r'["\t\n]' if "," in rest else r'["\t\n,;]')
    return all(map(needs_quotes.search, quoted))


def _delimiter(path: Path, sample: str, layout: Layout) -> str:
    """The delimiter that reveals a header, or else that splits the most rows into enough cells."""
    tried = {each: _split(path, sample, each, strict=False) for each in DELIMITERS}
    if headed := [each for each, rows in tried.items() if each != " " and rows.has_header(layout)]:
        return headed[0]
    widths = {each: rows.widths[~rows.comments] for each, rows in tried.items()}
    usual = "," if kind(path) == ".csv" else "\t"
    if 2 * np.count_nonzero(widths["\t"] > 1) > len(widths["\t"]):
        return "\t"  # labels often hold commas and spaces, and never tabs
    for needed in range(layout.filled + 1, 1, -1):
        fits = {each: np.count_nonzero(found >= needed) for each, found in widths.items()}
        spaces, best = fits.pop(" "), max(fits.values())
        even = np.count_nonzero(widths[" "] == needed) > len(widths[" "]) / 2
        if 2 * best < spaces and usual == "\t" and (even or not any(widths[","] > 1)):
            return " "
        if 2 * best >= len(widths[usual]) > 0:
            first, *others = (each for each, count in fits.items() if count == best)
            if others:
                raise InputError(
                    f"{path}:1: {DELIMITERS[first]} and {DELIMITERS[others[0]]} could each be the "
                    f"separator; add a header line that names {layout}"
                )
            return first
    return max([usual, *fits], key=fits.__getitem__)
