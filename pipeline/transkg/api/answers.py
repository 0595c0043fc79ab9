"""A task's answers as a DataFrame of ids and names."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from transkg.api.readable import AnswerFrame
from transkg.graph.graph import KINDS, Graph
from transkg.rules.support import Support
from transkg.scoring.context import Context
from transkg.tasks.answers import Answers

TRIPLE_COLUMNS = ("head", "relation", "tail")
NAME_COLUMNS = tuple(f"{role}_name" for role in TRIPLE_COLUMNS)


def as_frame(context: Context, answers: Answers, support: Support | None) -> pd.DataFrame:
    """A scorer that had no valid triples has no probabilities, and no verdicts."""
    graph, (triples, scores, logits, more) = context.graph, answers
    parts = list(zip(KINDS, triples.T, strict=True))
    texts = [_texts(getattr(graph, kind).__getitem__, ids) for kind, ids in parts]
    if graph.has_names:
        texts += [_texts(partial(graph.name, kind), ids) for kind, ids in parts]
    columns: dict[str, Any] = dict(zip(TRIPLE_COLUMNS + NAME_COLUMNS, texts, strict=False))
    columns |= {"score": scores, "probability": expit(logits), **more}
    if not context.calibrator.held_out:
        columns["probability"] = np.full(len(triples), np.nan)
        columns.pop("verdict", None)
    if "suggested" in more:
        columns |= _entities(graph, "suggested", more["suggested"].tolist())
    if support is not None:
        columns |= _support(graph, support, len(triples))
    return AnswerFrame(columns, copy=False)


def _objects(cells: list[Any] | np.ndarray) -> pd.Series:
    return pd.Series(cells, dtype=object, copy=False)


def _texts(text_of: Callable[[int], str], ids: np.ndarray) -> pd.Series:
    places, distinct = pd.factorize(ids)
    return _objects(np.array([*map(text_of, distinct.tolist())], object)[places])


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
        spelt, cells = (
            zip(*texts, strict=True),
            np.fromiter(([] for _ in range(rows)), object, rows),
        )
        for row, path in paths.items():
            cells[row] = list(islice(spelt, len(path)))
        return _objects(cells)

    named = {"support_names": column(graph.names(steps))} if graph.has_names else {}
    return {"support": column(graph.labels(steps)), **named}
