"""Walks over the facts of train.

A step follows a relation r from head to tail, or r + R from tail to head. A question asks where one
step leads from an anchor, and a route is a series of steps that may lead to the same place.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from transkg.graph.graph import TAIL, Graph, among, unique

BREADTH = 500  # the most that the fan-outs along a path of several steps may multiply to
AT_ONCE = 2**17  # steps tried together, which bounds the memory of a walk


class Routes:
    """Routes as a tree, in which those that begin alike are walked once.

    A row of `table` is the step asked for, then the route's steps, padded with -1. The tree's first
    2R nodes are the steps asked for, and a node's children are consecutive. With `loops`, a route's
    last step may return to an entity.
    """

    def __init__(self, table: np.ndarray, steps: int, loops: bool = False) -> None:
        self.loops = loops
        nodes, count, keys = table[:, 0].astype(np.int64), steps, []
        for column in table.T[1:]:
            goes_on = column >= 0
            level, places = np.unique(nodes[goes_on] * steps + column[goes_on], return_inverse=True)
            nodes[goes_on], count = count + places, count + len(level)
            keys.append(level)
        parents, taken = np.divmod(np.concatenate(keys), steps)
        self.steps = np.r_[np.arange(steps), taken]
        self.first_child = steps + np.searchsorted(parents, np.arange(count + 1))
        self.rows = np.full(count, -1)  # of the route that ends at each node
        self.rows[nodes] = np.arange(len(table))
        self.marks = _marks(self.steps)
        self.last_marks = self.marks * (self.rows >= 0)  # of the routes through each node
        for _ in keys:
            np.bitwise_or.at(self.last_marks, parents, self.last_marks[steps:].copy())


def _marks(steps: np.ndarray) -> np.ndarray:
    """One of 64 bits for each step. Two sets of steps whose marks do not meet share no step."""
    return np.int64(1) << steps % 64


class Questions(NamedTuple):
    """A cell is a question's number × entities + an entity."""

    anchors: np.ndarray
    steps: np.ndarray
    goals: np.ndarray | None = None  # the only cells of interest, in order; or else all are


class Paths(NamedTuple):
    questions: np.ndarray  # the number of each path's question
    routes: np.ndarray  # its route's row; while under way, its node
    visits: tuple[np.ndarray, ...]  # the entities passed, from the anchor to the end

    def take(self, rows: np.ndarray) -> "Paths":
        return Paths(self.questions[rows], self.routes[rows], tuple(v[rows] for v in self.visits))


class Links:
    """The edges of train in both directions. Those of one step from one entity are a bundle."""

    def __init__(self, graph: Graph) -> None:
        self.entities, self.relations = len(graph.entities), len(graph.relations)
        heads, relations, tails = graph.train.astype(np.int64).T
        bundles = np.r_[self._bundle(heads, relations), self._bundle(tails, self.back(relations))]
        self.edges = unique(bundles * self.entities + np.r_[tails, heads])
        bundles, self.ends = np.divmod(self.edges, self.entities)
        self.starts = np.flatnonzero(np.diff(bundles, prepend=-1))
        self.bundles, self.sizes = bundles[self.starts], np.diff(self.starts, append=len(bundles))
        self.degrees = np.bincount(self.ends, minlength=self.entities)

    @cached_property
    def _hashed(self) -> Any:
        import pandas as pd  # its hash table is four times as fast as a search

        index = pd.Index(self.bundles)
        index.get_indexer(index[:1])  # builds the table, which threads must not do at once
        return index

    @cached_property
    def _step_marks(self) -> np.ndarray:
        """(2, entities): of the steps that leave each entity, and of those that arrive."""
        steps, entities = np.divmod(self.bundles, self.entities)
        marks = np.zeros((2, self.entities), np.int64)
        for row, each in zip(marks, (steps, self.back(steps)), strict=True):
            np.bitwise_or.at(row, entities, _marks(each))
        return marks

    def _bundle(self, entities: np.ndarray | int, steps: np.ndarray) -> np.ndarray:
        return steps * self.entities + entities

    def _find(self, entities: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The bundles' places, and their sizes, which are 0 for those that do not exist."""
        asked = self._bundle(entities, steps)
        places = self._hashed.get_indexer(asked.ravel()).reshape(asked.shape)
        return places, self.sizes[places] * (places >= 0)

    def back(self, steps: np.ndarray) -> np.ndarray:
        return (steps + self.relations) % (2 * self.relations)

    def questions(self, facts: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
        """The anchors and steps that ask for one side of the facts."""
        return facts[:, 2 - 2 * side], facts[:, 1] if side == TAIL else self.back(facts[:, 1])

    def question_keys(self, facts: np.ndarray, side: int) -> np.ndarray:
        """The same as one number each: step × entities + anchor."""
        return self._bundle(*self.questions(facts.astype(np.int64), side))

    def distinct_questions(self, facts: np.ndarray, side: int) -> tuple[Questions, np.ndarray]:
        """What the facts ask, each once, and for each fact the cell of its question's entity 0."""
        keys, numbers = np.unique(self.question_keys(facts, side), return_inverse=True)
        return Questions(keys % self.entities, keys // self.entities), numbers * self.entities

    def holds(self, anchors: np.ndarray, steps: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return among(self._bundle(anchors, steps) * self.entities + ends, self.edges)

    def fan_out(self, entities: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """How many entities each step leads to."""
        return self._find(entities, steps)[1]

    def fan_outs(self, entities: range, steps: np.ndarray) -> np.ndarray:
        """The same for every pair, as (steps, entities)."""
        grid = np.zeros((len(steps), len(entities)), np.int32)
        origins = self._bundle(entities[0], steps)
        first, last = np.searchsorted(self.bundles, [origins, origins + len(entities)])
        for rows, places in runs(first, last - first):
            grid[rows, self.bundles[places] - origins[rows]] = self.sizes[places]
        return grid

    def walk(self, questions: Questions, routes: Routes) -> Iterator[Paths]:
        """Every path from the anchors along the routes of their questions.

        A path never returns to an entity, so none but a single step can use the fact asked about.
        However large the hubs, a route of several steps gives a question at most BREADTH paths.
        """
        (anchors, steps, goals), count = questions, len(questions.anchors)
        endings = np.full(count, -1 if goals is None else 0)  # the marks of the last steps of use
        if goals is not None:
            numbers, ends = np.divmod(goals, self.entities)
            np.bitwise_or.at(endings, numbers, self._step_marks[1, ends])
        start = Paths(np.arange(count), steps, (anchors,))
        for paths in self._extend(start, np.ones(count, np.int64), routes, endings):
            if goals is not None:
                paths = paths.take(np.flatnonzero(among(self.cells(paths), goals)))
            yield paths

    def cells(self, paths: Paths) -> np.ndarray:
        return paths.questions * self.entities + paths.visits[-1]

    def _extend(
        self, paths: Paths, breadths: np.ndarray, routes: Routes, endings: np.ndarray
    ) -> Iterator[Paths]:
        first, wanted = routes.first_child[paths.routes], endings[paths.questions]
        possible = self._step_marks[0][paths.visits[-1]]
        counts = routes.first_child[paths.routes + 1] - first
        for rows, nodes in runs(first, counts * (wanted & routes.last_marks[paths.routes] != 0)):
            (hopeful,) = np.nonzero(possible[rows] & routes.marks[nodes] != 0)
            hopeful = hopeful[wanted[rows[hopeful]] & routes.last_marks[nodes[hopeful]] != 0]
            rows, nodes = rows[hopeful], nodes[hopeful]
            bundles, sizes = self._find(paths.visits[-1][rows], routes.steps[nodes])
            wider = breadths[rows] * sizes
            if len(paths.visits) > 1:
                sizes[wider > BREADTH] = 0
            for taken, edges in runs(self.starts[bundles], sizes):
                before, ends = paths.take(rows[taken]), self.ends[edges]
                found = Paths(before.questions, nodes[taken], (*before.visits, ends))
                fresh = np.logical_and.reduce([ends != each for each in before.visits])
                ended = found._replace(routes=routes.rows[found.routes])
                yield ended.take(np.flatnonzero((fresh | routes.loops) & (ended.routes >= 0)))
                branches = routes.first_child[nodes + 1] > routes.first_child[nodes]
                onward = np.flatnonzero(fresh & (branches & (wider <= BREADTH))[taken])
                yield from self._extend(found.take(onward), wider[taken[onward]], routes, endings)

    def reach(self, questions: Questions, routes: Routes) -> tuple[np.ndarray, ...]:
        """A walk's tally, in order: each cell, a route that ends there, and by how many paths."""
        count = len(routes.rows)
        found = [self.cells(each) * count + each.routes for each in self.walk(questions, routes)]
        keys, paths = np.unique(np.concatenate([questions.steps[:0], *found]), return_counts=True)
        return *np.divmod(keys, count), paths


def runs(starts: np.ndarray, counts: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each run's number beside each of its members, start to start + count, a share at a time."""
    (filled,) = counts.nonzero()
    cuts = np.flatnonzero(np.diff(counts[filled].cumsum() // AT_ONCE)) + 1
    for some in np.split(filled, cuts) if len(filled) else ():
        sizes = counts[some]
        offsets = starts[some] - sizes.cumsum() + sizes
        yield some.repeat(sizes), offsets.repeat(sizes) + np.arange(sizes.sum())
