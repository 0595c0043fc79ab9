"""Excel workbooks."""

import io
import zipfile
from pathlib import Path

import pandas as pd

from transkg.errors import InputError
from transkg.sources.files import check_expansion, opened
from transkg.sources.tables.grid import Grid, cell_text
from transkg.sources.tables.layouts import Layout
from transkg.sources.tables.rows import Rows

SUFFIXES = {".xlsx"}


def read(path: Path, layout: Layout) -> Grid:
    """The only sheet that holds anything, or else the only one whose header fits the layout."""
    sheets = {name: rows for name, rows in _sheets(path).items() if len(rows)}
    fitting = [rows for rows in sheets.values() if len(sheets) == 1 or rows.has_header(layout)]
    if len(fitting) != 1:
        raise InputError(
            f"{path}: {len(fitting)} of its sheets ({', '.join(sheets)}) have a header that names "
            f"{layout}; save the one to read as a file of its own"
        )
    return fitting[0].grid(layout)


def _sheets(path: Path) -> dict[str, Rows]:
    with opened(path) as file:
        content = file.read()
    try:
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
        check_expansion(path, sum(member.file_size for member in members), len(content))
        frames = pd.read_excel(
            io.BytesIO(content), None, header=None, dtype=object, na_filter=False, engine="openpyxl"
        )
    except InputError, MemoryError:
        raise
    except Exception as error:  # openpyxl's errors share no class
        raise InputError(f"{path}: not an Excel workbook: {error}") from None
    return {
        name: Rows.of(path, [list(map(cell_text, row)) for row in frame.to_numpy()])
        for name, frame in frames.items()
    }
