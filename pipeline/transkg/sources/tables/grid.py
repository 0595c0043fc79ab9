"""A table's cells as text, whichever file or frame they came from."""

import datetime
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from transkg.errors import InputError

LIST_SEPARATOR = "|"  # between the items of a list in one cell


@dataclass(frozen=True)
class Column:
    """Each distinct text once, and each row's index among them, so that checks cost little."""

    values: list[str]
    codes: np.ndarray  # (rows,)

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        places: dict[str, int] = {}
        codes = np.fromiter((places.setdefault(text, len(places)) for text in texts), np.int64)
        return cls(list(places), codes)

    @classmethod
    def of_values(cls, series: pd.Series) -> Column:
        """From a pandas Series of any type. A missing value becomes the empty text."""
        try:
            codes, values = series.factorize()
        except TypeError, NotImplementedError:  # lists cannot be hashed
            return cls.of(map(cell_text, series))
        distinct = np.asarray(values) if values.dtype.kind == "f" else values.tolist()
        texts = cls.of([*map(cell_text, distinct), ""])  # -1, for a missing value, is the last
        return texts.take(codes)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> str:
        return self.values[self.codes[row]]

    def tolist(self) -> list[str]:
        return list(map(self.values.__getitem__, self.codes.tolist()))

    def take(self, rows: np.ndarray) -> Column:
        codes, used = self.codes[rows], np.zeros(len(self.values), bool)
        used[codes] = True
        values = list(map(self.values.__getitem__, np.flatnonzero(used).tolist()))
        return Column(values, (used.cumsum() - 1)[codes])

    def map(self, change: Callable[[str], str]) -> Column:
        changed = Column.of(map(change, self.values))
        return Column(changed.values, changed.codes[self.codes])

    def where(self, test: Callable[[str], Any]) -> np.ndarray:
        """(rows,): whether each cell passes the test."""
        return np.fromiter(map(bool, map(test, self.values)), bool, len(self.values))[self.codes]


def cell_text(value: Any) -> str:
    """A whole number has one spelling, even where a missing value has made its column float."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, float | np.floating):
        exact = abs(value) < 2 ** (np.finfo(type(value)).nmant + 1)
        return "" if np.isnan(value) else str(int(value) if exact and value % 1 == 0 else value)
    if isinstance(value, list | tuple | set | np.ndarray):
        return LIST_SEPARATOR.join(map(cell_text, value))
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")  # which the checks of labels refuse
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)


@dataclass(frozen=True)
class Grid:
    source: Path | str  # a file, or the name of the argument that held a frame
    header: list[str] | None
    columns: list[Column]
    lines: np.ndarray  # (rows,): each row's line in the file, or its position in the frame
    header_line: int | None = None
    comments: tuple[int, ...] = ()  # the lines of the rows that were commented out

    @classmethod
    def of_frame(cls, argument: str, rows: Any) -> Self:
        """From a DataFrame, an array or a list of tuples."""
        if not isinstance(rows, pd.DataFrame):
            listed = isinstance(rows, Iterable) and not isinstance(rows, dict | str | bytes)
            rows = rows.tolist() if hasattr(rows, "tolist") else list(rows) if listed else None
            if not isinstance(rows, list) or not all(
                isinstance(row, tuple | list | dict | np.ndarray) for row in rows
            ):
                raise InputError(
                    f"{argument}: expected a DataFrame, an array with a row for each, "
                    "a list of tuples or a path"
                )
            rows = pd.DataFrame(rows, dtype=object)
        names = list(map(str, rows.columns))
        header = None if names == list(map(str, range(len(names)))) else names
        columns = [Column.of_values(column) for _, column in rows.items()]
        return cls(argument, header, columns, np.arange(len(rows)))

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def is_file(self) -> bool:
        return isinstance(self.source, Path)

    @property
    def name(self) -> str:
        """The source's name without its folder, which must not reach the metrics."""
        return self.source.name if isinstance(self.source, Path) else self.source

    def title(self, at: int) -> str | int:
        """How `columns` refers to a column: by its name, or else by its position from 1."""
        return self.header[at] if self.header and self.header[at].strip() else at + 1

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, columns=[c.take(rows) for c in self.columns], lines=self.lines[rows])

    def fault(self, cause: str, row: int | None = None) -> InputError:
        """An error at a row, or else at the header."""
        if not self.is_file:
            return InputError(
                f"{self.source}{'' if row is None else f', row {self.lines[row]}'}: {cause}"
            )
        first = self.lines[0] if len(self) and self.header is None else self.header_line
        line = first if row is None else self.lines[row]
        return InputError(f"{self.source}{f':{line}' if line else ''}: {cause}")
