"""Parquet tables."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from transkg.errors import InputError
from transkg.sources.files import check_expansion, opened
from transkg.sources.tables.grid import Column, Grid
from transkg.sources.tables.layouts import Layout

SUFFIXES = {".parquet"}


def read(path: Path, layout: Layout) -> Grid:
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
        columns = [Column.of_values(stored[name].to_pandas()) for name in names]
    except (pa.ArrowException, OSError, KeyError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: not a Parquet table of labels: {error}") from None
    # Parquet columns must have names. Where these say nothing, the columns count by position.
    found = layout.candidates(names)
    in_order = all(found[role] in ([], [at]) for at, role in enumerate(layout.usual))
    unnamed = in_order and len(names) == len(layout.usual) and not layout.is_header(names)
    header = None if unnamed and not layout.chosen_names else names
    return Grid(path, header, columns, np.arange(1, len(stored) + 1))
