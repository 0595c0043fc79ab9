"""Labels from a caller's DataFrame."""

from collections.abc import Sequence

import pandas as pd

from transkg.errors import InputError

FACT_COLUMNS = ("head", "relation", "tail")


def label_columns(frame: pd.DataFrame, names: Sequence[str]) -> list[list[str]]:
    if not isinstance(frame, pd.DataFrame) or not set(names) <= set(frame.columns):
        found = list(frame.columns) if isinstance(frame, pd.DataFrame) else type(frame).__name__
        raise InputError(f"expected a DataFrame with the columns {', '.join(names)}; found {found}")
    for name in names:
        if (missing := frame[name].isna().to_numpy()).any():
            raise InputError(
                f"row {missing.argmax()}: the {name} is missing. "
                "To keep labels such as NA, read files with dtype=str and keep_default_na=False"
            )
    return [frame[name].astype(str).tolist() for name in names]
