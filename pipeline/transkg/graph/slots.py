"""How many answers a relation's queries have, and which entities have any."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from transkg.graph.graph import Graph, unique
from transkg.graph.index import Queries, TripleIndex, ragged_arange
from transkg.graph.lists import bounded_lists
from transkg.graph.types import ancestors, stated_types

FULL = 0.05  # the share of queries with a further answer, under which one has no room for it
MOST_TRAITS = 32  # of one entity
DOUBT = 3  # holders of each trait that are assumed to have no answer, besides those seen
UNANSWERED, MOST_UNANSWERED = 20, 4_000_000  # drawn for each query that has an answer, and in all


class Room(NamedTuple):
    """Whether queries have room for another answer, to judge by the other queries. Each is (n,).

    An anchor's traits are its types and its other slots. A trait's share is that of its holders who
    have an answer for the relation: nearly all who have a birthplace have a nationality.
    """

    answers: np.ndarray  # that each has
    best_share: np.ndarray
    mean_share: np.ndarray
    further: np.ndarray  # of the queries with that many answers or more, the share that have more
    lacking: np.ndarray  # the answers that each lacks, if the graph lacks as many triples as it has
    plainly_lacking: np.ndarray  # the same where most like queries have exactly one more, or else 0

    @property
    def is_full(self) -> np.ndarray:
        return (self.answers > 0) & (self.further < FULL)


class SlotStatistics:
    def __init__(self, graph: Graph, index: TripleIndex) -> None:
        self.index, count = index, 2 * index.relations
        anchors, relations = index.queries_of(index.adjacency.keys)
        typed, types = (stated_types(graph) @ ancestors(graph)).nonzero()
        traits = np.r_[relations, count + types]
        self.traits = bounded_lists(np.r_[anchors, typed], traits, index.entities, MOST_TRAITS)
        starts, items, _ = self.traits
        shape = index.entities, count + len(graph.types)
        holds = sparse.csr_array((np.ones(len(items), np.int32), items, starts), shape)
        fills = sparse.csr_array(
            (np.ones(len(anchors), np.int32), (relations, anchors)), (count, index.entities)
        )
        self.holders = np.bincount(items, minlength=shape[1])
        self.together = sparse.csr_array(fills @ holds)  # (directed relations, traits)
        self.together.sum_duplicates()  # which sorts, so that a cell is found by binary search

    @cached_property
    def _sizes(self) -> np.ndarray:
        """Sorted: directed relation × 2³² + number of answers, for each query that has any."""
        keys, _, sizes, _ = self.index.adjacency
        return np.sort((keys // self.index.entities << 32) + sizes)

    def at_least(self, relations: np.ndarray, answers: np.ndarray) -> np.ndarray:
        """How many queries of each directed relation have so many answers, which is 1 or more."""
        first, last = self._sizes.searchsorted([(relations << 32) + answers, relations + 1 << 32])
        return last - first

    def is_full(self, relations: np.ndarray, answers: np.ndarray) -> np.ndarray:
        """Whether a query of that relation would have no room left with so many answers, 1 or more."""
        now, more = (self.at_least(relations, answers + step) for step in (0, 1))
        return (more + 1) / (now + 1) < FULL

    def room(self, queries: Queries, stated: np.ndarray) -> Room:
        """Where `stated`, one of the query's answers is the one in question, and does not count.

        If triples go missing at random, a query seen with n answers has lost one in proportion to
        (n + 1) N(n + 1) / N(n), where N counts such queries (Robbins 1956).
        """
        index = self.index
        keys, rows = np.unique(2 * index.query_keys(queries) + stated, return_inverse=True)
        queries, stated = index.queries_of(keys // 2), keys % 2
        own = index.answer_counts(queries)
        best, mean = self._shares(queries, own > 0)
        n = own - stated
        # Of the other queries: those with n answers or more, with n + 1, and with n + 2.
        now, one, two = (
            self.at_least(queries.relations, n + step) - (own >= n + step).clip(max=own)
            for step in range(3)
        )
        further = (one + 1) / (now + 1)  # a hub with no peer may well have more
        lacking = (n + 1) * (one - two + further) / (now - one + 1)
        first = best / (1 - best) * (one - two + 1) / (one + 1)
        further, lacking = np.where(n, further, best), np.where(n, lacking, first)
        plain = np.where(n, one - two > 2 * (now - one) + 10, lacking > 2)
        return Room(*(each[rows] for each in (n, best, mean, further, lacking, lacking * plain)))

    def _shares(self, queries: Queries, answered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (starts, items, _), (anchors, relations) = self.traits, queries
        rows, places = ragged_arange(starts[anchors], starts[anchors + 1] - starts[anchors])
        other = items[places] != relations[rows]
        rows, traits = rows[other], items[places[other]]
        best, counts = np.zeros(len(anchors)), np.bincount(rows, minlength=len(anchors))
        if not len(rows):
            return best, best
        together = self.together[relations[rows], traits] - answered[rows]
        shares = together / (self.holders[traits] - 1 + DOUBT)
        np.maximum.at(best, rows, shares)
        return best, np.bincount(rows, shares, len(anchors)) / counts.clip(min=1)

    def coverage(self, relations: np.ndarray) -> np.ndarray:
        """For each directed relation, the chance that `some_queries` has one with no answer."""
        counts = self.index.anchor_counts
        each = min(UNANSWERED, 2 * MOST_UNANSWERED / counts.sum())
        return (each * counts[relations] / self.index.entities).clip(max=1)

    def some_queries(self, relations: np.ndarray) -> Queries:
        """Of these directed relations: all queries that have an answer, and others at random.

        They are as many as the triples, up to a factor, however many the relations are.
        """
        index, random = self.index, np.random.default_rng(0)
        counts = np.round(self.coverage(relations) * index.entities).astype(int)
        rows, places = ragged_arange(random.integers(index.entities, size=len(counts)), counts)
        anchors = random.permutation(index.entities)[places % index.entities]
        keys = index.adjacency.keys
        answered = keys[np.isin(keys // index.entities, relations)]
        return index.queries_of(unique(np.r_[answered, relations[rows] * index.entities + anchors]))

    def lacking(self, queries: Queries) -> np.ndarray:
        """(n,): that of `room`, for any number of queries."""
        chunks = np.array_split(np.arange(len(queries.anchors)), len(queries.anchors) // 2**17 + 1)
        rooms = (self.room(queries.take(rows), np.zeros(len(rows), bool)) for rows in chunks)
        return np.concatenate([each.lacking for each in rooms])
