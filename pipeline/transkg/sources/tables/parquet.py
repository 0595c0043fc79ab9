"""Parquet tables."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from transkg.errors import InputError
from transkg.sources.files import check_expansion, opened
from transkg.sources.tables.layouts import Layout, Table


def read_parquet(path: Path, layout: Layout) -> Table:
    """Columns are found by name; failing that, by place, if there are no others."""
    try:
        with opened(path) as file:
            content = file.read()
        about = pq.read_metadata(pa.BufferReader(content))
        unpacked = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
        check_expansion(path, unpacked + 8 * about.num_rows * about.num_columns, len(content))
        # As dictionaries, a label takes memory once, however many rows it is in.
        flat = [column.path for column in about.schema if column.path == column.name]
        stored = pq.ParquetFile(pa.BufferReader(content), read_dictionary=flat).read()
        names = [name for name in stored.column_names if not name.startswith("__index_level_")]
        places = list(range(layout.needed))
        named = list(layout.candidates(names).values())
        misplaced = any(named[at] not in ([], [at]) for at in places)
        if misplaced or len(names) != layout.needed:
            places = layout.places(names, str(path))
        columns = [_text(stored[names[place]]) for place in places]
        others = (name for at, name in enumerate(names) if at not in places)
        ignored = {
            n: set(map(str, stored[n].unique().to_pylist()))
            for n in others
            if pa.types.is_integer(stored[n].type)
        }
    except (pa.ArrowException, OSError, KeyError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: not a Parquet table of labels: {error}") from None
    return Table(path, columns, range(1, len(stored) + 1), headed=True, ignored=ignored).checked(
        layout
    )


def _text(column: pa.ChunkedArray) -> list[str]:
    cells: list[str] = []
    for chunk in column.chunks:
        coded = chunk.dictionary_encode()
        labels = [*coded.dictionary.cast(pa.large_string()).fill_null("").to_pylist(), ""]
        cells += map(labels.__getitem__, coded.indices.cast(pa.int64()).fill_null(-1).to_pylist())
    return cells
