"""A task's answers as a DataFrame of ids and names."""

from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from transkg.api.readable import AnswerFrame
from transkg.graph.graph import Graph
from transkg.rules.support import Support
from transkg.scoring.context import Context
from transkg.tasks.answers import Answers

TRIPLE_COLUMNS = ("head", "relation", "tail")
NAME_COLUMNS = tuple(f"{role}_name" for role in TRIPLE_COLUMNS)


def as_frame(context: Context, answers: Answers, support: Support | None) -> pd.DataFrame:
    """A scorer that had no valid triples has no probabilities, and no verdicts."""
    graph, (triples, scores, logits, more) = context.graph, answers
    texts = dict(zip(TRIPLE_COLUMNS, graph.labels(triples), strict=True))
    if graph.has_names:
        texts |= zip(NAME_COLUMNS, graph.names(triples), strict=True)
    columns: dict[str, Any] = {title: _objects(cells) for title, cells in texts.items()}
    columns |= {"score": scores, "probability": expit(logits), **more}
    if not context.calibrator.held_out:
        columns["probability"] = np.full(len(triples), np.nan)
        columns.pop("verdict", None)
    if "suggested" in more:
        columns |= _entities(graph, "suggested", more["suggested"].tolist())
    if support is not None:
        columns |= _support(graph, support, len(triples))
    return AnswerFrame(columns)


def _objects(cells: list[Any]) -> pd.Series:
    return pd.Series(cells, dtype=object)


def _entities(graph: Graph, title: str, numbers: list[int]) -> dict[str, pd.Series]:
    """None stands for -1."""
    columns = {title: [graph.entities[n] if n >= 0 else None for n in numbers]}
    if graph.has_names:
        columns[f"{title}_name"] = [graph.name("entities", n) if n >= 0 else None for n in numbers]
    return {title: _objects(cells) for title, cells in columns.items()}


def _support(graph: Graph, paths: Support, rows: int) -> dict[str, pd.Series]:
    """For each row, a list of stated triples."""
    steps = np.array([step for path in paths.values() for step in path], int).reshape(-1, 3)

    def column(texts: list[list[str]]) -> pd.Series:
        spelt, cells = zip(*texts, strict=True), [list[Any]() for _ in range(rows)]
        for row, path in paths.items():
            cells[row] = list(islice(spelt, len(path)))
        return _objects(cells)

    named = {"support_names": column(graph.names(steps))} if graph.has_names else {}
    return {"support": column(graph.labels(steps)), **named}
