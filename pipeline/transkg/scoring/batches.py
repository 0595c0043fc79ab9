"""Queries in batches, and candidates in ranges, so that one tile of their matrix fits a cache."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from transkg.graph.graph import ANSWER
from transkg.graph.index import Queries
from transkg.models.base.model import Model

# Queries × candidates. A tile should stay in a CPU's cache; a GPU wants few, large launches.
TILES = {"cpu": (960, 8192), "cuda": (4096, 32768)}
REPEATS = 8  # a batch has at most so many triples for each query that it has room for


class QueryBatch(NamedTuple):
    """Triples in order of relation and anchor. Those that ask the same share a query."""

    places: np.ndarray  # (n,): among all the triples
    triples: np.ndarray  # (n, 3)
    side: int
    queries: Queries  # distinct
    firsts: np.ndarray  # (queries, 3): the first triple of each
    rows: np.ndarray  # (n,): each triple's query

    @property
    def answers(self) -> np.ndarray:
        """(n,): the entity on each triple's side that is asked for."""
        return self.triples[:, ANSWER[self.side]]

    def completed(self, candidates: np.ndarray) -> np.ndarray:
        """(n × k, 3): each triple with each of its row of (n, k) candidates as the answer."""
        grid = self.triples.repeat(candidates.shape[1], axis=0)
        grid[:, ANSWER[self.side]] = candidates.ravel()
        return grid


def query_batches(
    model: Model, triples: np.ndarray, side: int, height: int = 0
) -> Iterator[QueryBatch]:
    """Of `height` queries, where they repeat little: oneDNN compiles anew for each other height."""
    index, height = model.index, height or TILES[model.device.type][0]
    keys = index.query_keys(index.queries(triples, side))
    order = keys.argsort(kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    for run in np.split(order, starts[height::height]):
        for start in range(0, len(run), REPEATS * height):
            places = run[start : start + REPEATS * height]
            distinct, firsts, rows = np.unique(keys[places], return_index=True, return_inverse=True)
            asked = triples[places].astype(np.int64)
            yield QueryBatch(places, asked, side, index.queries_of(distinct), asked[firsts], rows)


def candidate_ranges(model: Model, queries: int, width: int = 0) -> list[range]:
    """A lone query's time is all overhead, so its tiles are wide."""
    width = width or TILES[model.device.type][1] * (16 if queries == 1 else 1)
    entities = range(model.index.entities)
    return [entities[start : start + width] for start in entities[::width]]
