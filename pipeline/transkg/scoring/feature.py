"""A feature says something of a candidate for a query, from the triples of an index.

A feature needs only `columns` and `values`, and the re-ranker then reads it for the shortlist. One
that is quick enough to ask about all entities defines `term` too, and helps to make the shortlist.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from transkg.errors import InputError
from transkg.graph.graph import TAIL, Graph, unique
from transkg.graph.index import Queries, TripleIndex, ragged_chunks
from transkg.models.base.model import Model
from transkg.rules.support import Support
from transkg.settings.run import RunSettings

Tables = dict[str, np.ndarray]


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
    about: ClassVar[str] = ""  # what it looks at, for `explain` to name where it matters
    first_stage_columns: ClassVar[int] = 0  # how many of those, from the first, its `term` gives
    # Whether it can only speak for a candidate. Its weights in the first stage then stay above 0.
    only_for: ClassVar[bool] = False
    # Whether its values count the triple asked about, if that is stated. The calibrator judges each
    # triple by the others alone, and does not read such a feature.
    counts_itself: ClassVar[bool] = False

    def __init__(self, model: Model, tables: Tables) -> None:
        self.model, self.settings, self.tables = model, model.settings, tables

    def on(self, model: Model) -> Self:
        """The same tables, for a model that may have other triples and more entities."""
        return type(self)(model, self.tables)

    def mined_again(self, model: Model) -> Self:
        """For a model that may have other relations too."""
        return type(self)(model, self.mine(model.graph, model.index, model.settings))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model, self.tables)  # and no cache

    @classmethod
    def mine(cls, graph: Graph, index: TripleIndex, settings: Any) -> Tables:
        """Arrays to make from train once. They are stored with the model, as `self.tables`."""
        return {}

    @abstractmethod
    def values(self, index: TripleIndex, queries: Queries, candidates: np.ndarray) -> Sequence[Any]:
        """For each column, an (n,) array: its value for each of n queries and their n candidates."""

    def term(self, queries: Queries, combiner: Combiner, wanted: np.ndarray | None) -> Term:
        """For distinct queries. With `wanted`, only those sorted pairs will be scored."""
        raise NotImplementedError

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


class Term(ABC):
    """What one feature does to the distances of a batch of queries, in the first stage.

    `rows` and `candidates` are (n,), and `rows` says which query each candidate is for.
    """

    def __init__(self, feature: Feature, queries: Queries, combiner: Combiner) -> None:
        self.feature, self.queries, self.combiner = feature, queries, combiner

    def values(self, rows: np.ndarray, candidates: np.ndarray) -> Sequence[Any]:
        return self.feature.values(self.feature.model.index, self.queries.take(rows), candidates)

    def first_stage_values(self, rows: np.ndarray, candidates: np.ndarray) -> Sequence[Any]:
        return self.values(rows, candidates)

    def apply_to_pairs(self, distances: Tensor, rows: np.ndarray, candidates: np.ndarray) -> None:
        """Change the (n,) distances in place."""
        values, relations = self.first_stage_values(rows, candidates), self.queries.relations[rows]
        self.combiner.apply(distances, self.combiner.tensor(values, relations, distances))

    @abstractmethod
    def apply_to_tile(self, distances: Tensor, candidates: range) -> None:
        """Change the (queries, candidates) distances in place. The queries are in order of relation."""


class SparseFeature(Feature):
    """A feature that is zero for all but a few candidates of each query."""

    def __init_subclass__(cls) -> None:
        cls.first_stage_columns = len(cls.columns)

    @abstractmethod
    def nonzero(
        self, index: TripleIndex, queries: Queries, pairs: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The sorted (m,) pairs that have values, as query × entities + candidate, and their
        (columns, m) values. The queries are distinct. Only the given `pairs`, if any, are needed."""

    def values(self, index: TripleIndex, queries: Queries, candidates: np.ndarray) -> Sequence[Any]:
        distinct, numbers = index.distinct(queries)
        asked = numbers * index.entities + candidates
        return _looked_up(*self.nonzero(index, distinct, unique(asked)), asked)

    def term(self, queries: Queries, combiner: Combiner, wanted: np.ndarray | None) -> Term:
        return SparseTerm(self, queries, combiner, wanted)


def _looked_up(pairs: np.ndarray, values: np.ndarray, asked: np.ndarray) -> list[np.ndarray]:
    found, places = np.zeros((len(values), len(asked)), np.float32), pairs.searchsorted(asked)
    (rows,) = np.nonzero(np.append(pairs, -1)[places] == asked)
    found[:, rows] = values[:, places[rows]]
    return list(found)


class SparseTerm(Term):
    """Finds the nonzero pairs once, for all the tiles of a batch."""

    def __init__(
        self,
        feature: SparseFeature,
        queries: Queries,
        combiner: Combiner,
        wanted: np.ndarray | None,
    ) -> None:
        super().__init__(feature, queries, combiner)
        index = feature.model.index
        pairs, self.nonzero = feature.nonzero(index, queries, wanted)
        amounts = combiner.amounts(list(self.nonzero), queries.relations[pairs // index.entities])
        self.amounts = SparseAmounts(
            pairs, np.asarray(amounts, np.float32), index.entities, combiner.apply
        )

    def values(self, rows: np.ndarray, candidates: np.ndarray) -> Sequence[Any]:
        asked = rows * self.amounts.entities + candidates
        return _looked_up(self.amounts.pairs, self.nonzero, asked)

    def apply_to_pairs(self, distances: Tensor, rows: np.ndarray, candidates: np.ndarray) -> None:
        self.amounts.apply_to_pairs(distances, rows, candidates)

    def apply_to_tile(self, distances: Tensor, candidates: range) -> None:
        self.amounts.apply_to_tile(distances, candidates)


class SparseAmounts(NamedTuple):
    """Changes to the distances of a few pairs of a batch."""

    pairs: np.ndarray  # (m,): sorted, each as row × entities + candidate
    amounts: np.ndarray  # (m,)
    entities: int
    apply: Callable[[Tensor, Tensor], Tensor]

    def apply_to_pairs(self, distances: Tensor, rows: np.ndarray, candidates: np.ndarray) -> None:
        self._apply(distances[:, None], rows * self.entities + candidates)

    def apply_to_tile(self, distances: Tensor, candidates: range) -> None:
        self._apply(distances, np.arange(len(distances)) * self.entities + candidates.start)

    def _apply(self, distances: Tensor, firsts: np.ndarray) -> None:
        """Each row of the distances is for consecutive pairs, from its first."""
        width = distances.shape[1]
        starts, stops = np.searchsorted(self.pairs, [firsts, firsts + width])
        for rows, places in ragged_chunks(starts, stops - starts):
            arrays = rows * width + self.pairs[places] - firsts[rows], self.amounts[places]
            cells, amounts = (torch.from_numpy(each).to(distances.device) for each in arrays)
            distances.view(-1).index_copy_(0, cells, self.apply(distances.take(cells), amounts))
