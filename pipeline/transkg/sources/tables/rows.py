"""From a sheet's or text file's rows to a Grid: blank rows, comments, titles and the header go."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa

from transkg.errors import InputError
from transkg.progress import notice
from transkg.sources.files import check_expansion
from transkg.sources.tables.grid import Column, Grid
from transkg.sources.tables.layouts import Layout

WIDEST = 100_000  # cells in a row
TITLE_ROWS = 10  # among which a header is looked for
BLANK = " \t\xa0\x1a"  # old editors end a file with Ctrl-Z


@dataclass(frozen=True)
class Rows:
    """The rows that hold something, without their trailing empty cells. Arrays are (rows,)."""

    path: Path
    cells: Column  # of all rows, one after the other, and then an empty one
    starts: np.ndarray  # each row's first cell
    widths: np.ndarray
    lines: np.ndarray
    quoted: np.ndarray  # whether the first cell stood in quotes, which makes it no comment

    @classmethod
    def of(
        cls, path: Path, rows: Any, lines: np.ndarray | None = None, quoted: Any = False
    ) -> Self:
        """From lists of text, in Python or in pyarrow."""
        rows = pa.array(rows, pa.list_(pa.large_string())) if isinstance(rows, list) else rows
        coded = pa.concat_arrays([rows.flatten(), pa.array([""], pa.large_string())])
        coded = coded.dictionary_encode()
        cells = Column(coded.dictionary.to_pylist(), coded.indices.to_numpy())
        offsets = rows.offsets.to_numpy().astype(np.int64)
        filled = np.r_[-1, np.flatnonzero(cells.where(lambda cell: cell.strip(BLANK)))]
        widths = filled[np.searchsorted(filled, offsets[1:]) - 1] + 1 - offsets[:-1]
        lines = np.arange(1, len(rows) + 1) if lines is None else lines
        quoted = np.broadcast_to(quoted, len(rows))
        return cls(path, cells, offsets[:-1], widths, lines, quoted)._take(widths > 0)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, row: int) -> list[str]:
        start = self.starts[row]
        return [self.cells[at] for at in range(start, start + self.widths[row])]

    def _take(self, rows: Any) -> Self:
        arrays = {
            name: getattr(self, name)[rows] for name in ("starts", "widths", "lines", "quoted")
        }
        return replace(self, **arrays)

    def _column(self, at: int) -> Column:
        return self.cells.take(np.where(at < self.widths, self.starts + at, -1))

    @cached_property
    def comments(self) -> np.ndarray:
        """Rows that start with #, unless it belongs to a label, such as a hashtag."""
        first = self._column(0)
        if not (marked := first.where(lambda cell: cell.startswith("#")) & ~self.quoted).any():
            return marked
        cells, firsts = self.cells, self.cells.codes[self.starts]
        elsewhere = np.bincount(cells.codes) > np.bincount(firsts, minlength=len(cells.values))
        tags = marked & first.where(re.compile(r"#[^\s#]").match)
        if 2 * np.count_nonzero(tags & (self.widths > 1)) < np.count_nonzero(tags | ~marked):
            tags &= self._unlike_commented_rows(marked)
        return marked & ~((self.widths > 1) & (tags | elsewhere[firsts]))

    def _unlike_commented_rows(self, marked: np.ndarray) -> np.ndarray:
        """Whether a full row has a relation of its own, and a head that no row has without #."""
        plain, labels = self._take(~marked), set(self.cells.values)
        width = np.bincount(plain.widths, minlength=1).argmax()
        at = min((1, 2)[: 1 + (width > 2)], key=lambda at: len(plain._column(at).values))
        shared = self._column(at).where(set(plain._column(at).values).__contains__)
        known = self._column(0).where(lambda cell: cell[1:] in labels)
        return (self.widths == width) & ~shared & ~known

    def has_header(self, layout: Layout) -> bool:
        return self._header_row(layout) is not None

    def _header_row(self, layout: Layout) -> int | None:
        """Below a full row, "s p o" is more likely data. A comment can be the header, if it stands
        right above rows of its own width."""
        top, below_full_row = np.flatnonzero(~self.comments)[:TITLE_ROWS].tolist(), False
        for at in top:
            cells = self[at][:WIDEST]
            if layout.is_header(cells) and not (below_full_row and max(map(len, cells)) < 3):
                return at
            if not below_full_row and layout.resembles_header(cells):
                return at
            below_full_row |= sum(map(bool, cells)) > max(1, layout.filled)
        if top and top[0] and self.widths[top[0] - 1] == self.widths[top[0]]:
            return top[0] - 1 if layout.is_header(self[top[0] - 1]) else None
        return None

    def unrolled(self, kept: int) -> Rows:
        """A row for each cell after the first `kept`, which go with every one of them.

        For a last column that repeats: padding all rows to the longest could take any memory.
        """
        own = self._take(~self.comments)
        counts = (own.widths - kept).clip(min=own.widths > 1)
        rows = np.repeat(np.arange(len(own)), counts)
        columns = np.arange(kept + 1) + np.zeros((len(rows), 1), np.int64)
        columns[:, -1] += np.arange(len(rows)) - (counts.cumsum() - counts)[rows]
        places = np.where(columns < own.widths[rows, None], own.starts[rows, None] + columns, -1)
        cells = Column(own.cells.values, own.cells.codes[np.r_[places.ravel(), -1]])
        starts, widths = np.arange(len(rows)) * (kept + 1), own.widths[rows].clip(max=kept + 1)
        return Rows(self.path, cells, starts, widths, own.lines[rows], np.ones(len(rows), bool))

    def grid(self, layout: Layout) -> Grid:
        if (self.widths > WIDEST).any():
            line = self.lines[self.widths.argmax()]
            raise InputError(f"{self.path}:{line}: has over {WIDEST:,} cells, which is the limit")
        header_row, numbers = self._header_row(layout), np.arange(len(self))
        is_body = ~self.comments
        if header_row is None:
            header, body = None, self._take(is_body)._below_titles(layout)
            body = body._without_numbering()._from_first_column()
            width = body._usual_width(layout)
        else:
            header = self[header_row]
            self._take(is_body & (numbers < header_row))._check_titles(len(header))
            body = self._take(is_body & (numbers > header_row))._without(header)
            width = len(header)
        if layout.last_repeats and (header is None or layout.ends_with_type(header)):
            width = 2 if header is None else width
            body = body.unrolled(width - 1)

        least = 1 if header or layout.filled == 1 else min(width, len(layout.usual))
        if (odd := (body.widths < least) | (body.widths > width)).any():
            row = int(odd.argmax())
            cells = [cell[:80] for cell in body[row]]
            expected = ", ".join(header) if header else layout.described(width)
            raise InputError(
                f"{self.path}:{body.lines[row]}: expected {expected}; "
                f"found {len(cells)} cells: {cells[:6]}"
            )
        check_expansion(self.path, len(body) * width, len(self.cells))
        commented = self.comments & (self.widths == width) & (numbers != header_row)
        return Grid(
            self.path,
            header,
            [body._column(at) for at in range(width)],
            body.lines,
            None if header_row is None else int(self.lines[header_row]),
            tuple(self.lines[commented].tolist()),
        )

    def _usual_width(self, layout: Layout) -> int:
        if layout.filled == 1:  # the later cells may be empty
            return int(self.widths.max(initial=len(layout.required)))
        return max(layout.filled, int(np.bincount(self.widths, minlength=1).argmax()))

    def _from_first_column(self) -> Self:
        """Without the empty columns at the left of a sheet."""
        rows = self
        while len(rows) and not any(cell.strip() for cell in rows._column(0).values):
            rows = replace(rows, starts=rows.starts + 1, widths=rows.widths - 1)
        return rows

    def _without_numbering(self) -> Self:
        """pandas heads unnamed columns 0, 1, 2, after an empty cell if it numbers the rows too."""
        top = [self[at] for at in range(min(len(self), TITLE_ROWS))]
        indexed = int(len(top) > 1 and top[0][0] == "")
        if len(top) < 2 or top[0][indexed:] != list(map(str, range(len(top[0]) - indexed))):
            return self
        if not indexed and all("".join(cells).isdecimal() for cells in top[1:]):
            return self  # among ids that are numbers, it is a triple
        rows = self._take(slice(1, None))
        return replace(rows, starts=rows.starts + indexed, widths=rows.widths - indexed)

    def _without(self, header: list[str]) -> Self:
        """Files that were joined repeat their header."""
        alike = self._column(len(header) - 1).where(header[-1].__eq__)
        alike[alike] = [self[at] == header for at in np.flatnonzero(alike).tolist()]
        return self._take(~alike)

    def _check_titles(self, width: int) -> None:
        full = [line for at, line in enumerate(self.lines) if sum(map(bool, self[at])) == width]
        if len(full) > 1:
            raise InputError(
                f"{self.path}:{full[0]}: rows stand above the header; move the header to the top"
            )
        if full:
            notice(f"{self.path}:{full[0]}: taken for a title, since it stands above the header")

    def _below_titles(self, layout: Layout) -> Self:
        """Drop leading rows of one cell, unless one could be a row with the wrong separator."""
        for at in range(min(len(self), TITLE_ROWS)):
            if self.widths[at] > 1:
                return self._take(slice(at, None))
            (cell,) = self[at]
            if len(layout.usual) in (len(re.split(r"[,;|\t]", cell)), len(cell.split())):
                raise InputError(
                    f"{self.path}:{self.lines[at]}: {cell!r} is either a title or a row with another "
                    f"separator; correct it, or add a header line below it that names {layout}"
                )
        return self
