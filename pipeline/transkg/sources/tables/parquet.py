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
        places = layout.places(names)
        if places is None and len(names) != layout.needed:
            raise InputError(f"{path}: expected the columns {layout}; found {', '.join(names)}")
        chosen = [stored[names[place]] for place in places or range(layout.needed)]
        columns = [column.cast(pa.large_string()).fill_null("").to_pylist() for column in chosen]
    except pa.ArrowException as error:
        raise InputError(f"{path}: not a Parquet table of labels: {error}") from None
    return Table(path, columns, range(1, len(stored) + 1), headed=True).checked(layout)
