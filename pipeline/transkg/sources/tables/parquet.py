"""Parquet tables."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from transkg.errors import InputError
from transkg.sources.files import opened
from transkg.sources.tables.layouts import Layout, Table


def read_parquet(path: Path, layout: Layout) -> Table:
    """Columns are found by name; failing that, by place, if there are no others."""
    try:
        with opened(path) as file:
            stored = pq.ParquetFile(pa.BufferReader(file.read())).read()
        names = [name for name in stored.column_names if not name.startswith("__index_level_")]
        places = list(range(layout.needed))
        named = list(layout.candidates(names).values())
        misplaced = any(named[at] not in ([], [at]) for at in places)
        if misplaced or len(names) != layout.needed:
            places = layout.places(names, str(path))
        columns = [_text(stored[names[place]]) for place in places]
        others = (name for at, name in enumerate(names) if at not in places)
        ignored = {
            n: set(_text(stored[n].unique())) for n in others if pa.types.is_integer(stored[n].type)
        }
    except pa.ArrowException as error:
        raise InputError(f"{path}: not a Parquet table of labels: {error}") from None
    return Table(path, columns, range(1, len(stored) + 1), headed=True, ignored=ignored).checked(
        layout
    )


def _text(column: pa.Array) -> list[str]:
    return column.cast(pa.large_string()).fill_null("").to_pylist()
