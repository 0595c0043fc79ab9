"""A task's answers as a DataFrame of ids and names."""

from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from transkg.scoring.scorer import Scorer
from transkg.tasks.answers import Answers

TRIPLE_COLUMNS = ("head", "relation", "tail")
NAME_COLUMNS = tuple(f"{role}_name" for role in TRIPLE_COLUMNS)


def as_frame(scorer: Scorer, answers: Answers, support: bool = True) -> pd.DataFrame:
    """A scorer that had no valid triples has no probabilities."""
    graph, (triples, scores, logits, more) = scorer.graph, answers
    texts = dict(zip(TRIPLE_COLUMNS, graph.labels(triples), strict=True))
    if graph.has_names:
        texts |= zip(NAME_COLUMNS, graph.names(triples), strict=True)
    columns: dict[str, Any] = {
        title: pd.array(cells, dtype=object) for title, cells in texts.items()
    }
    probabilities = expit(logits) if len(graph.splits["valid"]) else np.full(len(triples), np.nan)
    columns |= {"score": scores, "probability": probabilities, **more}
    return pd.DataFrame(columns | (_support(scorer, triples) if support else {}))


def _support(scorer: Scorer, triples: np.ndarray) -> dict[str, pd.Series]:
    """For each triple, a list of the triples of train on the best path that speaks for it."""
    graph, paths = scorer.graph, scorer.support(triples)
    steps = np.array([step for path in paths.values() for step in path], int).reshape(-1, 3)

    def column(texts: list[list[str]]) -> pd.Series:
        spelt, cells = zip(*texts, strict=True), [list[Any]() for _ in range(len(triples))]
        for row, path in paths.items():
            cells[row] = list(islice(spelt, len(path)))
        return pd.Series(cells, dtype=object)

    named = {"support_names": column(graph.names(steps))} if graph.has_names else {}
    return {"support": column(graph.labels(steps)), **named}
