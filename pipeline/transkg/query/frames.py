"""Labels from a caller's DataFrame, and in the cells of a table."""

import re
from collections.abc import Sequence
from urllib.parse import quote

import pandas as pd

from transkg.errors import InputError

FACT_COLUMNS = ("head", "relation", "tail")

BREAKS = {ord(character): quote(character) for character in "\t\r\n"}
FORMULA = re.compile(r"""[\s"']*(?:[=@]|[+-](?![\d.]*\Z))""")  # a signed number is none


def label_columns(
    frame: pd.DataFrame, names: Sequence[str], optional: Sequence[str] = ()
) -> list[list[str]]:
    """A missing value is an error, except in `optional` columns, where it is the empty label."""
    found = list(frame.columns) if isinstance(frame, pd.DataFrame) else [type(frame).__name__]
    if any(found.count(name) != 1 for name in names):
        raise InputError(f"expected a DataFrame with the columns {', '.join(names)}; found {found}")
    for name in names:
        if name not in optional and (missing := frame[name].isna().to_numpy()).any():
            raise InputError(
                f"row {missing.argmax()}: the {name} is missing. "
                "To keep labels such as NA, read files with dtype=str and keep_default_na=False"
            )
    return [frame[name].astype(str).where(frame[name].notna(), "").tolist() for name in names]


def true_facts(frame: pd.DataFrame) -> list[list[str]]:
    columns = label_columns(frame, FACT_COLUMNS)
    if "label" in frame and frame["label"].isin([-1, 0, "-1", "0"]).any():
        raise InputError("the frame has rows labelled false; pass only those whose `label` is 1")
    return columns


def in_one_cell(text: str) -> str:
    """For TSV, where a spreadsheet would run a formula, unless an apostrophe marks it as text.

    Only a frame can have brought in a label with a tab or a line break.
    """
    return "'" * bool(FORMULA.match(text)) + text.translate(BREAKS)
