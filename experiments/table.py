"""A table of results as a CSV file, which several processes may add to."""

from pathlib import Path

import pandas as pd
from filelock import FileLock

from transkg.writing import whole


def read(path: Path):
    """Its rows, as dicts without their empty cells."""
    if not path.exists():
        return []
    table = pd.read_csv(path, dtype={"run": str, "commit": str})
    return [row.dropna().to_dict() for _, row in table.iterrows()]


def add(path: Path, row):
    with FileLock(path.with_suffix(".lock")), whole(path) as temporary:
        table = pd.DataFrame([*read(path), row]).sort_values(["dataset", "run"], kind="stable")
        table.to_csv(temporary, index=False, float_format="%.8g")


def where(rows, **values):
    return [row for row in rows if values.items() <= row.items()]
