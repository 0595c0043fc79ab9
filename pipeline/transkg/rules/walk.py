"""Follows rules from the anchors of queries, over the triples of an index.

A rule is a row of directed relations: its head, which is the relation asked for, and then its
body, padded with -1. A (query, candidate) pair has the number query × entities + candidate.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from transkg.compiling.loops import inner, loop
from transkg.graph.index import Edges, Queries, TripleIndex

# The most that the numbers of answers along a path of several steps may multiply to. Stored
# models' scores depend on it.
BREADTH = 500
AT_ONCE = 2**17  # paths that are held together, unless one query has more


class RuleTrie(NamedTuple):
    """Rules as a tree, in which bodies that begin alike are walked once.

    The first nodes are the rules' heads, and a node's children are consecutive.
    """

    relations: np.ndarray  # (nodes,): the step that leads to each
    first_child: np.ndarray  # (nodes + 1,)
    rules: np.ndarray  # (nodes,): the rule that ends at each, or -1
    roots: int
    steps: int  # of the longest body
    loops: bool  # whether the last step of a path may return to an entity that it has passed

    @classmethod
    def of(cls, rules: np.ndarray, loops: bool = False) -> RuleTrie:
        roots = int(rules.max(initial=0)) + 1
        nodes, count, keys = rules[:, 0].astype(np.int64), roots, []
        for column in rules.T[1:]:
            goes_on = column >= 0
            level, places = np.unique(nodes[goes_on] * roots + column[goes_on], return_inverse=True)
            nodes[goes_on], count = count + places, count + len(level)
            keys.append(level)
        parents, taken = np.divmod(np.concatenate(keys), roots)
        ending = np.full(count, -1)
        ending[nodes] = np.arange(len(rules))
        first_child = roots + np.searchsorted(parents, np.arange(count + 1))
        return cls(np.r_[np.arange(roots), taken], first_child, ending, roots, len(keys), loops)


class Paths(NamedTuple):
    pairs: np.ndarray  # (paths,)
    rules: np.ndarray  # (paths,)
    between: np.ndarray  # (paths, steps − 1): the entities passed; a short path leaves some unset


def walk(
    index: TripleIndex, trie: RuleTrie, queries: Queries, pairs: np.ndarray | None = None
) -> Iterator[Paths]:
    """Every path from the anchors along their rules; with sorted `pairs`, only the paths to those.

    A path never returns to an entity, so none but a single step can use the triple asked about.
    However large the hubs, a rule of several steps gives a query at most BREADTH paths.
    """
    asked = np.stack(queries, 1, dtype=np.int64)
    wanted = np.zeros(0, np.int64) if pairs is None else pairs.astype(np.int64)
    first, room = 0, AT_ONCE
    while first < len(asked):
        found = np.empty((room, 1 + trie.steps), np.int64)
        done, count = _walk(index.edges, trie, asked, first, wanted, pairs is None, BREADTH, found)
        yield Paths(found[:count, 0], found[:count, 1], found[:count, 2:])
        first, room = done, room * (4 if done == first else 1)


def count_paths(
    index: TripleIndex, trie: RuleTrie, queries: Queries, pairs: np.ndarray | None = None
) -> tuple[np.ndarray, ...]:
    """In order: each pair that is reached, a rule that reaches it, and by how many paths."""
    size = len(trie.rules)
    found = [each.pairs * size + each.rules for each in walk(index, trie, queries, pairs)]
    keys, counts = np.unique(np.concatenate([queries.relations[:0], *found]), return_counts=True)
    return *np.divmod(keys, size), counts


@loop
def _walk(
    edges: Edges,
    trie: RuleTrie,
    queries: np.ndarray,
    first: int,
    wanted: np.ndarray,
    wants_all: bool,
    breadth: int,
    found: np.ndarray,
) -> tuple[int, int]:
    """Fill `found` with the paths of as many queries as fit, from the `first` on, depth first.

    Returns the next query, and the number of paths.
    """
    entities, count = len(edges.first) - 1, 0
    visits = np.zeros(trie.steps + 1, np.int64)
    for query in range(first, len(queries)):
        (anchor, relation), base, before = queries[query], query * entities, count
        low = _place(wanted, 0, len(wanted), base)
        high = _place(wanted, low, len(wanted), base + entities)
        # Each is a node, the steps taken to it, the entity reached, and the product of the fan-outs.
        stack = [(relation, 0, anchor, 1)]
        while stack and relation < trie.roots:
            node, depth, entity, width = stack.pop()
            visits[depth], row, rows = entity, edges.first[entity], edges.first[entity + 1]
            for child in range(trie.first_child[node], trie.first_child[node + 1]):
                row = _place(edges.relations, row, rows, trie.relations[child])
                if row == rows or edges.relations[row] != trie.relations[child]:
                    continue
                start, size = edges.starts[row], edges.sizes[row]
                narrow = width * size <= breadth
                if depth and not narrow:
                    continue
                goes_on = narrow and trie.first_child[child + 1] > trie.first_child[child]
                # Of a long list of answers, only the few that are wanted are looked for.
                seeks = not (wants_all or goes_on) and size > 4 * (high - low)
                for at in range(high - low if seeks else size):
                    if seeks:
                        end = wanted[low + at] - base
                        reached = _holds(edges.answers, start, start + size, end)
                    else:
                        end = edges.answers[start + at]
                        reached = wants_all or _holds(wanted, low, high, base + end)
                    fresh = True
                    for passed in range(depth + 1):
                        fresh &= end != visits[passed]
                    if reached and trie.rules[child] >= 0 and (fresh or trie.loops):
                        if count == len(found):
                            return query, before
                        found[count, 0], found[count, 1] = base + end, trie.rules[child]
                        for passed in range(depth):
                            found[count, 2 + passed] = visits[1 + passed]
                        count += 1
                    if fresh and goes_on:
                        stack.append((child, depth + 1, end, width * size))
    return len(queries), count


@inner(inline="always")
def _place(ordered: np.ndarray, low: int, high: int, value: int) -> int:
    """As `np.searchsorted`, within a range. A slice for that would cost more than the search."""
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] < value else (low, middle)
    return low


@inner(inline="always")
def _holds(ordered: np.ndarray, low: int, high: int, value: int) -> bool:
    place = _place(ordered, low, high, value)
    return place < high and ordered[place] == value
