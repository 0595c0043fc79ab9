"""The names of datasets and runs, which become folders and words of a command line."""

import re
from collections.abc import Iterable
from typing import Any

from transkg.errors import InputError

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{,99}")
RESERVED = {"dataset": "settings", "run": "data"}  # data/settings/, metrics/DATASET/data.json


def check_name(name: Any, where: str, kind: str) -> None:
    if not isinstance(name, str) or not NAME.fullmatch(name) or name.lower() == RESERVED[kind]:
        raise InputError(
            f"{where}: a {kind}'s name must be text made of letters, digits, _ . and -, "
            f"at most 100 long, and cannot be {RESERVED[kind]!r}"
        )


def check_apart(runs: Iterable[tuple[str, str]]) -> None:
    """DVC would keep only one stage of a name, and some file systems ignore case."""
    seen: dict[str, tuple[str, str]] = {}
    for run in runs:
        if (other := seen.setdefault("-".join(run).lower(), run)) != run:
            both = " and ".join(f"{name} on {dataset}" for dataset, name in (other, run))
            raise InputError(f"the runs {both} would share a stage or a folder; rename one")
