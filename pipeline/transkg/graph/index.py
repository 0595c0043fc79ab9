"""A set of triples, indexed for queries in both directions.

A query asks for the tail of (h, r, ?) or for the head of (?, r, t). Its anchor is the entity that
it gives. Of R relations, the directed relation r leads from head to tail, and r + R, its inverse,
from tail to head. So every query is an anchor and a directed relation.
"""

from collections.abc import Iterator
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from transkg.graph.graph import HEAD, TAIL, Graph, among, unique
from transkg.graph.lists import Lists, bounded_lists

AT_ONCE = 2**17  # values of `ragged_chunks` that are made together, which bounds its memory
FEW = 500  # queries, for which a binary search is quicker than a call to pandas
MOST_MEMBERS = 2048  # of `answer_lists` and `filler_lists`, which bounds the work at hubs


class Queries(NamedTuple):
    anchors: np.ndarray  # (queries,)
    relations: np.ndarray  # (queries,): directed

    def take(self, rows: Any) -> Queries:
        return Queries(self.anchors[rows], self.relations[rows])


class Adjacency(NamedTuple):
    """Each query that has answers, with its list of them, as in a CSR matrix."""

    keys: np.ndarray  # (queries,): in order, as `TripleIndex.query_keys` gives them
    starts: np.ndarray  # (queries,): where its answers begin
    sizes: np.ndarray  # (queries,): how many it has
    answers: np.ndarray  # (2 × triples,)


class Edges(NamedTuple):
    """The rows of `Adjacency` in order of anchor and then relation, for walking the graph."""

    first: np.ndarray  # (entities + 1,): each entity's first row
    relations: np.ndarray  # (queries,): directed
    starts: np.ndarray
    sizes: np.ndarray
    answers: np.ndarray


class TripleIndex:
    def __init__(self, graph: Graph, triples: np.ndarray) -> None:
        self.entities, self.relations = len(graph.entities), len(graph.relations)
        inverted = triples[:, ::-1] + (0, self.relations, 0)
        # Sorted, and each is query key × entities + answer.
        self.keys = unique(np.concatenate([graph.keys(triples), graph.keys(inverted)]))

    def inverse(self, relations: np.ndarray) -> np.ndarray:
        return (relations + self.relations) % (2 * self.relations)

    def queries(self, triples: np.ndarray, side: int | np.ndarray) -> Queries:
        """The queries that ask for one side of (n, 3) triples, or for each triple's own."""
        (heads, relations, tails), back = triples.astype(np.int64).T, side == HEAD
        return Queries(np.where(back, tails, heads), relations + back * self.relations)

    def triples(self, queries: Queries, answers: np.ndarray) -> np.ndarray:
        """(n, 3): each query with its answer."""
        triples = np.c_[queries.anchors, queries.relations % self.relations, answers]
        return np.where(queries.relations[:, None] < self.relations, triples, triples[:, ::-1])

    def query_keys(self, queries: Queries) -> np.ndarray:
        """One integer for each query, in order of relation and then anchor."""
        return queries.relations * self.entities + queries.anchors

    def queries_of(self, keys: np.ndarray) -> Queries:
        return Queries(keys % self.entities, keys // self.entities)

    def distinct(self, queries: Queries) -> tuple[Queries, np.ndarray]:
        """Each query once, in order, and the number that each given one has among those."""
        keys, numbers = np.unique(self.query_keys(queries), return_inverse=True)
        return self.queries_of(keys), numbers

    def is_answer(self, queries: Queries, candidates: np.ndarray) -> np.ndarray:
        return among(self.query_keys(queries) * self.entities + candidates, self.keys)

    def contains(self, triples: np.ndarray) -> np.ndarray:
        return self.is_answer(self.queries(triples, TAIL), triples[:, 2])

    def answers(self, queries: Queries, candidates: range) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns of the answers, in a matrix of (queries, candidates)."""
        firsts = self.query_keys(queries) * self.entities + candidates.start
        starts, stops = np.searchsorted(self.keys, [firsts, firsts + len(candidates)])
        rows, places = ragged_arange(starts, stops - starts)
        return rows, self.keys.take(places) - firsts.take(rows)

    def random_answers(self, relations: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """For each directed relation, which must have a triple: the answer of any of its triples."""
        limits = self.keys.searchsorted(np.stack([relations, relations + 1]) * self.entities**2)
        return self.adjacency.answers[random.integers(*limits)]

    def random_fillers(self, relations: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """The same, but an entity is no likelier for being the answer of many."""
        keys, inverses = self.adjacency.keys, self.inverse(relations)
        limits = keys.searchsorted(np.stack([inverses, inverses + 1]) * self.entities)
        return keys[random.integers(*limits)] % self.entities

    def with_answers_as(self, new_ids: np.ndarray) -> Self:
        """The same queries with their answers renumbered, for `answers` alone."""
        index, answers = copy(self), self.keys % self.entities
        index.keys = np.sort(self.keys - answers + new_ids[answers])
        return index

    @cached_property
    def adjacency(self) -> Adjacency:
        keys, answers = np.divmod(self.keys, self.entities)
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        return Adjacency(keys[starts], starts, np.diff(starts, append=len(keys)), answers)

    @cached_property
    def answer_lists(self) -> Lists:
        """The answers of each row of `adjacency`."""
        _, _, sizes, answers = self.adjacency
        return bounded_lists(np.arange(len(sizes)).repeat(sizes), answers, len(sizes), MOST_MEMBERS)

    @cached_property
    def filler_lists(self) -> Lists:
        """The answers to any query of each directed relation."""
        anchors, relations = self.queries_of(self.adjacency.keys)
        return bounded_lists(self.inverse(relations), anchors, 2 * self.relations, MOST_MEMBERS)

    @cached_property
    def degrees(self) -> np.ndarray:
        """(entities,)"""
        return np.bincount(self.adjacency.answers, minlength=self.entities)

    @cached_property
    def anchor_counts(self) -> np.ndarray:
        """(directed relations,): how many entities have an answer for each."""
        return np.bincount(self.adjacency.keys // self.entities, minlength=2 * self.relations)

    @cached_property
    def functional_sides(self) -> np.ndarray:
        """(relations,): the side on which a query has the fewer answers, such as a city's country."""
        heads, tails = self.anchor_counts.reshape(2, -1)
        return np.where(heads >= tails, TAIL, HEAD)

    @cached_property
    def loop_counts(self) -> np.ndarray:
        """(2, relations): how many of each relation's triples are self-loops, and how many it has."""
        keys, answers = np.divmod(self.keys[: len(self.keys) // 2], self.entities)
        anchors, relations = self.queries_of(keys)
        return np.stack(
            [np.bincount(relations, w, self.relations) for w in (anchors == answers, None)]
        )

    @cached_property
    def edges(self) -> Edges:
        keys, starts, sizes, answers = self.adjacency
        anchors, relations = self.queries_of(keys)
        order = anchors.argsort(kind="stable")
        first = np.r_[0, np.bincount(anchors, minlength=self.entities).cumsum()]
        return Edges(first, relations[order], starts[order], sizes[order], answers)

    @cached_property
    def link_keys(self) -> np.ndarray:
        """Sorted, and each is (anchor × entities + answer) × directed relations + relation."""
        relations, pairs = np.divmod(self.keys, self.entities**2)
        return np.sort(pairs * 2 * self.relations + relations)

    def links(self, anchors: np.ndarray, answers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where in `link_keys` the triples between each two entities begin, and how many they are."""
        firsts = (anchors * self.entities + answers) * 2 * self.relations
        starts, stops = self.link_keys.searchsorted([firsts, firsts + 2 * self.relations])
        return starts, stops - starts

    @cached_property
    def _hash_table(self) -> Any:
        import pandas as pd  # its hash table is four times as fast as a binary search

        table = pd.Index(self.adjacency.keys)
        table.get_indexer(table[:1])  # builds it, which threads must not do at once
        return table

    def find(self, queries: Queries) -> tuple[np.ndarray, np.ndarray]:
        """Each query's row of `adjacency` and its number of answers, which is 0 if it has no row."""
        keys = self.query_keys(queries)
        if keys.size < FEW:
            rows = self.adjacency.keys[:-1].searchsorted(keys)
            rows[self.adjacency.keys[rows] != keys] = -1
        else:
            rows = self._hash_table.get_indexer(keys.ravel()).reshape(keys.shape)
        return rows, self.adjacency.sizes[rows] * (rows >= 0)

    def answer_counts(self, queries: Queries) -> np.ndarray:
        return self.find(queries)[1]

    def answer_count_grid(self, relations: np.ndarray, anchors: range) -> np.ndarray:
        """(relations, anchors): the same for every pair."""
        grid, (keys, _, sizes, _) = (
            np.zeros((len(relations), len(anchors)), np.int32),
            self.adjacency,
        )
        firsts = relations * self.entities + anchors.start
        starts, stops = np.searchsorted(keys, [firsts, firsts + len(anchors)])
        for rows, places in ragged_chunks(starts, stops - starts):
            grid[rows, keys[places] - firsts[rows]] = sizes[places]
        return grid


def ragged_arange(starts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Concatenate `arange(start, start + count)` for each pair. Returns (pair number, value)."""
    return np.arange(len(counts)).repeat(counts), _aranges(starts, counts)


def ragged_chunks(
    starts: np.ndarray, counts: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """`ragged_arange`, in chunks of about AT_ONCE values."""
    (filled,) = counts.nonzero()
    cuts = np.flatnonzero(np.diff(counts[filled].cumsum() // AT_ONCE)) + 1
    for some in np.split(filled, cuts) if len(filled) else ():
        yield some.repeat(counts[some]), _aranges(starts[some], counts[some])


def _aranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return (starts - counts.cumsum() + counts).repeat(counts) + np.arange(counts.sum())
