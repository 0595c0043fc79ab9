"""Follows rules from the anchors of queries, over the triples of an index.

A rule is a row of directed relations: its head, which is the relation asked for, and then its
body, padded with -1. A (query, candidate) pair has the number query × entities + candidate.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from transkg.graph.graph import among
from transkg.graph.index import Queries, TripleIndex, bitmask, ragged_chunks

# The most that the numbers of answers along a path of several steps may multiply to. Stored
# models' scores depend on it.
BREADTH = 500


class RuleTrie:
    """Rules as a tree, in which bodies that begin alike are walked once.

    The first nodes are the rules' heads, and a node's children are consecutive. With `loops`,
    the last step of a path may return to an entity that it has passed.
    """

    def __init__(self, rules: np.ndarray, loops: bool = False) -> None:
        width = int(rules.max(initial=0)) + 2  # the last root stands for relations with no rule
        self.loops, self.last_root = loops, width - 1
        nodes, count, keys = rules[:, 0].astype(np.int64), width, []
        for column in rules.T[1:]:
            goes_on = column >= 0
            level, places = np.unique(nodes[goes_on] * width + column[goes_on], return_inverse=True)
            nodes[goes_on], count = count + places, count + len(level)
            keys.append(level)
        parents, taken = np.divmod(np.concatenate(keys), width)
        self.relations = np.r_[np.arange(width), taken]  # (nodes,): the step that leads to each
        self.first_child = width + np.searchsorted(parents, np.arange(count + 1))
        self.rules = np.full(count, -1)  # (nodes,): the rule that ends at each
        self.rules[nodes] = np.arange(len(rules))
        self.masks = bitmask(self.relations)
        self.last_masks = self.masks * (self.rules >= 0)  # the last steps of the rules through each
        for _ in keys:
            np.bitwise_or.at(self.last_masks, parents, self.last_masks[width:].copy())


class Paths(NamedTuple):
    """Each array is (paths,)."""

    queries: np.ndarray
    rules: np.ndarray  # while a path is under way, its node in the trie
    visits: tuple[np.ndarray, ...]  # the entities passed, from the anchor to the end

    def take(self, rows: np.ndarray) -> "Paths":
        return Paths(self.queries[rows], self.rules[rows], tuple(v[rows] for v in self.visits))

    def pairs(self, entities: int) -> np.ndarray:
        return self.queries * entities + self.visits[-1]


def walk(
    index: TripleIndex, trie: RuleTrie, queries: Queries, pairs: np.ndarray | None = None
) -> Iterator[Paths]:
    """Every path from the anchors along their rules; with sorted `pairs`, only the paths to those.

    A path never returns to an entity, so none but a single step can use the triple asked about.
    However large the hubs, a rule of several steps gives a query at most BREADTH paths.
    """
    count = len(queries.anchors)
    endings = np.full(count, -1 if pairs is None else 0)  # masks of the last steps that are of use
    if pairs is not None:
        numbers, candidates = np.divmod(pairs, index.entities)
        np.bitwise_or.at(endings, numbers, index.relation_masks[1, candidates])
    start = Paths(np.arange(count), queries.relations.clip(max=trie.last_root), (queries.anchors,))
    for paths in _extend(index, trie, start, np.ones(count, np.int64), endings):
        if pairs is not None:
            paths = paths.take(np.flatnonzero(among(paths.pairs(index.entities), pairs)))
        yield paths


def count_paths(
    index: TripleIndex, trie: RuleTrie, queries: Queries, pairs: np.ndarray | None = None
) -> tuple[np.ndarray, ...]:
    """In order: each pair that is reached, a rule that reaches it, and by how many paths."""
    size = len(trie.rules)
    found = [
        each.pairs(index.entities) * size + each.rules for each in walk(index, trie, queries, pairs)
    ]
    keys, counts = np.unique(np.concatenate([queries.relations[:0], *found]), return_counts=True)
    return *np.divmod(keys, size), counts


def _extend(
    index: TripleIndex, trie: RuleTrie, paths: Paths, breadths: np.ndarray, endings: np.ndarray
) -> Iterator[Paths]:
    """Take one more step in every way that the trie allows, and go on from there."""
    first, wanted = trie.first_child[paths.rules], endings[paths.queries]
    possible, adjacency = index.relation_masks[0][paths.visits[-1]], index.adjacency
    children = trie.first_child[paths.rules + 1] - first
    for rows, nodes in ragged_chunks(
        first, children * (wanted & trie.last_masks[paths.rules] != 0)
    ):
        (hopeful,) = np.nonzero(possible[rows] & trie.masks[nodes] != 0)
        hopeful = hopeful[wanted[rows[hopeful]] & trie.last_masks[nodes[hopeful]] != 0]
        rows, nodes = rows[hopeful], nodes[hopeful]
        lists, sizes = index.find(Queries(paths.visits[-1][rows], trie.relations[nodes]))
        wider = breadths[rows] * sizes
        if len(paths.visits) > 1:
            sizes[wider > BREADTH] = 0
        for taken, edges in ragged_chunks(adjacency.starts[lists], sizes):
            before, ends = paths.take(rows[taken]), adjacency.answers[edges]
            found = Paths(before.queries, nodes[taken], (*before.visits, ends))
            fresh = np.logical_and.reduce([ends != each for each in before.visits])
            ended = found._replace(rules=trie.rules[found.rules])
            yield ended.take(np.flatnonzero((fresh | trie.loops) & (ended.rules >= 0)))
            branches = trie.first_child[nodes + 1] > trie.first_child[nodes]
            onward = np.flatnonzero(fresh & (branches & (wider <= BREADTH))[taken])
            yield from _extend(index, trie, found.take(onward), wider[taken[onward]], endings)
