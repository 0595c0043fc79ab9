"""A feature says something of a candidate for a query, from the triples of an index.

A feature needs only `columns` and `values`. To rank all entities, it is then asked about every
pair of query and candidate; one that has a quicker way defines `term` too.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor

from transkg.errors import InputError
from transkg.graph.graph import TAIL, Graph, unique
from transkg.graph.index import Queries, TripleIndex, ragged_chunks
from transkg.rules.support import Support
from transkg.settings.run import RunSettings

Tables = dict[str, np.ndarray]

PAIRS_AT_ONCE = 2**18


class Combiner(NamedTuple):
    """How a head takes one feature into a distance."""

    amounts: Callable[[Sequence[Any], Any], Any]  # from the columns' values and directed relations
    apply: Callable[[Tensor, Tensor], Tensor]  # changes distances by amounts, in place

    def tensor(self, values: Sequence[Any], relations: np.ndarray, like: Tensor) -> Tensor:
        return torch.from_numpy(np.asarray(self.amounts(values, relations), np.float32)).to(like)


class Feature(ABC):
    class Settings(RunSettings):
        pass

    columns: ClassVar[tuple[str, ...]]  # a name for each number that it gives
    # Whether it can only speak for a candidate. Its weights then stay above 0.
    only_for: ClassVar[bool] = False

    def __init__(self, settings: RunSettings, tables: Tables) -> None:
        self.settings, self.tables = settings, tables

    @classmethod
    def mine(cls, graph: Graph, index: TripleIndex, settings: Any) -> Tables:
        """Arrays to make from train once. They are stored with the model, as `self.tables`."""
        return {}

    @abstractmethod
    def values(self, index: TripleIndex, queries: Queries, candidates: np.ndarray) -> Sequence[Any]:
        """For each column, an (n,) array: its value for each of n queries and their n candidates."""

    def term(
        self, index: TripleIndex, queries: Queries, combiner: Combiner, only: np.ndarray | None
    ) -> "Term":
        """With `only`, each query will be scored with that one candidate."""
        return Term(self, index, queries, combiner)

    def support(self, index: TripleIndex, triples: np.ndarray, side: int) -> Support:
        """The triples of the index that speak for each of these, if the feature knows any."""
        return {}

    def check(self, index: TripleIndex, triples: np.ndarray) -> None:
        """Name a slip in a new feature now, and not by an error deep in ranking."""
        values = self.values(index, index.queries(triples, TAIL), triples[:, 2].astype(np.int64))
        wanted = len(self.columns), len(triples)
        if np.shape(values) != wanted or not np.isfinite(values).all():
            raise InputError(
                f"{type(self).__name__}.values must give finite numbers, as one array for each "
                f"column: expected the shape {wanted}, got {np.shape(values)}"
            )


class Term:
    """What one feature does to the distances of a batch of queries. Both methods work in place."""

    def __init__(
        self, feature: Feature, index: TripleIndex, queries: Queries, combiner: Combiner
    ) -> None:
        self.feature, self.index, self.queries, self.combiner = feature, index, queries, combiner

    def apply_to_pairs(self, distances: Tensor, rows: np.ndarray, candidates: np.ndarray) -> None:
        """All are (n,). `rows` says which query each candidate is for."""
        queries = self.queries.take(rows)
        values = self.feature.values(self.index, queries, candidates)
        self.combiner.apply(distances, self.combiner.tensor(values, queries.relations, distances))

    def apply_to_tile(self, distances: Tensor, candidates: range) -> None:
        """`distances` is (queries, candidates), and the queries are in order of relation."""
        height = max(1, PAIRS_AT_ONCE // len(candidates))
        for start in range(0, len(distances), height):
            some = distances[start : start + height]
            rows, columns = np.divmod(np.arange(some.numel()), len(candidates))
            self.apply_to_pairs(some.view(-1), start + rows, candidates.start + columns)


class SparseFeature(Feature):
    """A feature that is zero for all but a few candidates of each query."""

    @abstractmethod
    def nonzero(
        self, index: TripleIndex, queries: Queries, pairs: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The sorted (m,) pairs that have values, as query × entities + candidate, and their
        (columns, m) values. The queries are distinct. Only the given `pairs`, if any, are needed."""

    def values(self, index: TripleIndex, queries: Queries, candidates: np.ndarray) -> Sequence[Any]:
        distinct, numbers = index.distinct(queries)
        asked = numbers * index.entities + candidates
        pairs, values = self.nonzero(index, distinct, unique(asked))
        places = np.searchsorted(pairs, asked)
        places[np.append(pairs, -1)[places] != asked] = len(pairs)
        return list(np.pad(values, [(0, 0), (0, 1)])[:, places])

    def term(
        self, index: TripleIndex, queries: Queries, combiner: Combiner, only: np.ndarray | None
    ) -> Term:
        return SparseTerm(self, index, queries, combiner, only)


class SparseTerm(Term):
    """Finds the nonzero pairs once, for all the tiles of a batch."""

    def __init__(
        self,
        feature: SparseFeature,
        index: TripleIndex,
        queries: Queries,
        combiner: Combiner,
        only: np.ndarray | None,
    ) -> None:
        distinct, numbers = index.distinct(queries)
        self.offsets, self.apply = numbers * index.entities, combiner.apply
        wanted = None if only is None else unique(self.offsets + only)
        self.pairs, values = feature.nonzero(index, distinct, wanted)
        relations = distinct.relations[self.pairs // index.entities]
        self.amounts = np.asarray(combiner.amounts(list(values), relations), np.float32)

    def apply_to_pairs(self, distances: Tensor, rows: np.ndarray, candidates: np.ndarray) -> None:
        self._apply(distances[:, None], self.offsets[rows] + candidates)

    def apply_to_tile(self, distances: Tensor, candidates: range) -> None:
        self._apply(distances, self.offsets + candidates.start)

    def _apply(self, distances: Tensor, firsts: np.ndarray) -> None:
        """Each row of the distances is for consecutive pairs, from its first."""
        width = distances.shape[1]
        starts, stops = np.searchsorted(self.pairs, [firsts, firsts + width])
        for rows, places in ragged_chunks(starts, stops - starts):
            arrays = rows * width + self.pairs[places] - firsts[rows], self.amounts[places]
            cells, amounts = (torch.from_numpy(each).to(distances.device) for each in arrays)
            distances.view(-1).index_copy_(0, cells, self.apply(distances.take(cells), amounts))
