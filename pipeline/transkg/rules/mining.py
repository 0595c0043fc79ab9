"""Mines rules from train: series of relations that tend to end at a query's answers.

Random walks from both ends of a triple propose the bodies on which they meet. Following those from
a sample of queries gives each its confidence. The samples have fixed sizes, so a large graph takes
about as long as a small one.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from transkg.graph.graph import Graph, among, best_of_each, unique
from transkg.graph.index import Queries, TripleIndex
from transkg.graph.statistics import overlaps
from transkg.rules.walk import RuleTrie, count_paths

TRIPLES, WALKS = 40_000, 32  # triples to propose from, and walks from each of their ends
QUERIES = 50_000  # to measure confidences on
PROPOSALS = 120  # per relation and length
RULES = 200  # kept per directed relation
PRECISION = 0.002  # the share of a rule's paths that must end at an answer to repay the walk


class Rules(NamedTuple):
    relations: np.ndarray  # (rules, 1 + steps): each one's head, then its body, padded with -1
    confidences: np.ndarray  # (rules,): the share of the entities reached that are answers


def mine_rules(graph: Graph, index: TripleIndex, longest: int | None) -> Rules:
    random, longest = np.random.default_rng(0), longest or _affordable_length(index)
    tables = [_single_steps(graph), *_meetings(graph, index, longest, random)]
    tables += [np.c_[index.inverse(each[:, 0]), index.inverse(each[:, :0:-1])] for each in tables]
    padded = [
        np.pad(t, [(0, 0), (0, 1 + longest - t.shape[1])], constant_values=-1) for t in tables
    ]
    rules = np.concatenate(padded)

    # A first look at a few queries spares the rest the rules that lead everywhere.
    hits, _, paths = measure(index, rules, _some_queries(index, QUERIES // 16, random))
    rules = rules[hits + 1 >= PRECISION * paths]
    hits, reached, paths = measure(index, rules, _some_queries(index, QUERIES, random))
    confidences = hits / (reached + 3)
    (sound,) = np.nonzero((hits >= 2) & (hits >= PRECISION * paths))
    kept = sound[best_of_each(rules[sound, 0], (confidences * np.sqrt(hits))[sound], RULES)]
    return Rules(rules[kept], confidences[kept].astype(np.float32))


def _affordable_length(index: TripleIndex) -> int:
    """Long paths add most to a sparse graph, and there they also cost least."""
    degree = len(index.keys) / np.count_nonzero(index.degrees)
    return max(length for length in range(2, 6) if length == 2 or degree**length <= 2000)


def _sample(groups: np.ndarray, total: int, random: np.random.Generator) -> np.ndarray:
    """About `total` indices. A group's share goes by the root of its size, so rare ones are seen."""
    sizes = np.bincount(groups)
    probabilities = total / np.sqrt(sizes).sum() / np.sqrt(sizes.clip(min=1))
    return np.flatnonzero(random.random(len(groups)) < probabilities[groups])


def _single_steps(graph: Graph) -> np.ndarray:
    shared, _ = overlaps(graph, graph.distinct(graph.train))
    return np.c_[shared.row, shared.col][best_of_each(shared.row, shared.data, PROPOSALS)]


def _meetings(
    graph: Graph, index: TripleIndex, longest: int, random: np.random.Generator
) -> list[np.ndarray]:
    """For each length from 2, the rules on which walks from a triple's two ends most often meet."""
    triples = graph.train[_sample(graph.train[:, 1], TRIPLES, random)].astype(np.int64)
    heads, relations, tails = triples.repeat(WALKS, axis=0).T
    numbers = np.arange(len(triples)).repeat(WALKS) * index.entities
    arrivals = index.adjacency.answers.argsort(kind="stable")
    first = index.degrees.cumsum() - index.degrees

    def random_walks(
        start: np.ndarray, other: np.ndarray, length: int
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """After each step: where the walks that met no entity twice are, and by which relations."""
        visits, table, fresh, stages = [other, start], relations[:, None], True, []
        for _ in range(length):
            edges = arrivals[first[visits[-1]] + random.integers(index.degrees[visits[-1]])]
            ends, steps = index.queries_of(index.keys[edges] // index.entities)
            fresh = fresh & np.logical_and.reduce([ends != each for each in visits])
            visits, table = [*visits, ends], np.c_[table, index.inverse(steps)]
            stages.append(((numbers + ends)[fresh], table[fresh]))
        return stages

    out = random_walks(heads, tails, (longest + 1) // 2)
    back = random_walks(tails, heads, longest // 2)
    tables = []
    for length in range(2, longest + 1):
        halves = out[(length - 1) // 2], back[length // 2 - 1]
        places = unique(halves[0][0])
        places = places[among(places, unique(halves[1][0]))]
        (left, lefts), (right, rights) = (_arrivals(places, *half) for half in halves)
        met = sparse.coo_array(left @ right.T)
        best = best_of_each(lefts[met.row, 0], met.data, PROPOSALS)
        tables.append(np.c_[lefts[met.row[best]], index.inverse(rights[met.col[best], :0:-1])])
    return tables


def _arrivals(
    places: np.ndarray, ends: np.ndarray, table: np.ndarray
) -> tuple[sparse.csr_array, np.ndarray]:
    """Which distinct rows of the table end at which of the places, and those rows."""
    there = among(ends, places)
    table, columns = table[there], np.searchsorted(places, ends[there])
    rows = np.zeros(len(table), np.int64)
    for steps in table.T:  # np.unique(axis=0) is ten times slower
        _, first, rows = np.unique(
            rows * (steps.max(initial=0) + 1) + steps, return_index=True, return_inverse=True
        )
    arrived = sparse.csr_array(
        (np.ones(len(rows), bool), (rows, columns)), (len(first), len(places))
    )
    return arrived.astype(np.int32), table[first]


def _some_queries(index: TripleIndex, count: int, random: np.random.Generator) -> Queries:
    queries = index.queries_of(index.adjacency.keys)
    return queries.take(_sample(queries.relations, count, random))


def measure(index: TripleIndex, rules: np.ndarray, queries: Queries) -> np.ndarray:
    """(3, rules): the answers that each reaches, all entities that it reaches, and its paths."""
    asked = np.arange(len(queries.anchors))
    trie, totals = RuleTrie.of(rules), np.zeros((3, len(rules)))
    for some in map(queries.take, np.array_split(asked, len(asked) // 256 + 1)):
        pairs, reaching, paths = count_paths(index, trie, some)
        numbers, candidates = np.divmod(pairs, index.entities)
        right = index.is_answer(some.take(numbers), candidates)
        totals += [np.bincount(reaching, each, len(rules)) for each in (right, None, paths)]
    return totals
