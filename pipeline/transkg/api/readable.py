"""Answers as a person reads them: in a terminal, or in a notebook."""

from collections import Counter
from typing import Any

import pandas as pd

from transkg.graph.labels import local_name

NAMED = ["head", "relation", "tail", "entity", "suggested"]  # columns of ids


class AnswerFrame(pd.DataFrame):
    """A DataFrame that a notebook shows with names in place of ids, and with no cell cut short."""

    @property
    def _constructor(self) -> Any:
        return AnswerFrame

    def _repr_html_(self) -> str | None:
        if not self.columns.is_unique:
            return super()._repr_html_()  # type: ignore[misc]
        with pd.option_context("display.max_colwidth", None):
            return readable(self)._repr_html_()  # type: ignore[operator]


def readable(answers: pd.DataFrame) -> pd.DataFrame:
    """With names in place of ids. Where two ids share a name, the id is shown too."""
    rows = pd.DataFrame(answers, copy=True)
    pairs = {}
    for role in rows.columns.intersection(NAMED):
        stated = rows.pop(f"{role}_name") if f"{role}_name" in rows else rows[role]
        labels, names = (each.fillna("").astype(str).tolist() for each in (rows[role], stated))
        pairs[role] = list(zip(labels, map(_shown, labels, names, strict=True), strict=True))
    counts = Counter(name for _, name in set().union(*pairs.values()))
    for role, own in pairs.items():
        rows[role] = [
            name
            if counts[name] == 1
            else label
            if name == local_name(label)
            else f"{name} ({label})"
            for label, name in own
        ]
    if "support" in rows and holds_paths(rows["support"]):
        named = rows.pop("support_names") if "support_names" in rows else rows["support"]
        paths = (zip(*each, strict=True) for each in zip(rows["support"], named, strict=True))
        rows["support"] = [
            "; ".join(" ".join(map(_shown, *x, strict=True)) for x in path) for path in paths
        ]
    return rows


def holds_paths(column: pd.Series) -> bool:
    """Whether its cells are lists of triples."""
    return len(column) > 0 and isinstance(column.iloc[0], list)


def _shown(label: str, name: str) -> str:
    return local_name(label) if name == label else name
