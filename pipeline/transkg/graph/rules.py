"""Mines rules from train: routes that tend to end at a question's answers.

Random walks from both ends of a fact propose the routes on which they meet. Walking those from a
sample of questions gives each its confidence. The samples have fixed sizes, so a large graph takes
about as long as a small one.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from transkg.graph.graph import Graph, among, best_of_each, unique
from transkg.graph.paths import Links, Questions, Routes
from transkg.graph.statistics import overlaps

FACTS, WALKS = 40_000, 32  # facts to propose from, and walks from each of their ends
QUESTIONS = 50_000  # to measure on
PROPOSALS = 120  # per relation and length
RULES = 200  # kept per question's step
PRECISION = 0.002  # the share of a route's paths that must end at an answer to repay the walk


class Rules(NamedTuple):
    routes: np.ndarray  # (rules, 1 + steps), as `Routes` takes them
    confidences: np.ndarray  # the share of the entities reached that are answers


def mine_rules(graph: Graph, links: Links, longest: int | None) -> Rules:
    random, longest = np.random.default_rng(0), longest or _affordable_length(links)
    tables = [_single_steps(graph), *_meetings(graph, links, longest, random)]
    tables += [np.c_[links.back(table[:, 0]), links.back(table[:, :0:-1])] for table in tables]
    padded = [
        np.pad(t, [(0, 0), (0, 1 + longest - t.shape[1])], constant_values=-1) for t in tables
    ]
    routes = np.concatenate(padded)

    # A first look at a few questions spares the rest the routes that lead everywhere.
    hits, _, paths = _measure(links, routes, QUESTIONS // 16, random)
    routes = routes[hits + 1 >= PRECISION * paths]
    hits, reached, paths = _measure(links, routes, QUESTIONS, random)
    confidences = hits / (reached + 3)
    (sound,) = np.nonzero((hits >= 2) & (hits >= PRECISION * paths))
    kept = sound[best_of_each(routes[sound, 0], (confidences * np.sqrt(hits))[sound], RULES)]
    return Rules(routes[kept], confidences[kept].astype(np.float32))


def _affordable_length(links: Links) -> int:
    """Long paths add most to a sparse graph, and there they also cost least."""
    degree = len(links.edges) / np.count_nonzero(links.degrees)
    return max(length for length in range(2, 6) if length == 2 or degree**length <= 2000)


def _sample(groups: np.ndarray, total: int, random: np.random.Generator) -> np.ndarray:
    """About `total` places. A group's share goes by the root of its size, so rare ones are seen."""
    sizes = np.bincount(groups)
    chances = total / np.sqrt(sizes).sum() / np.sqrt(sizes.clip(min=1))
    return np.flatnonzero(random.random(len(groups)) < chances[groups])


def _single_steps(graph: Graph) -> np.ndarray:
    shared, _ = overlaps(graph, graph.distinct(graph.train))
    return np.c_[shared.row, shared.col][best_of_each(shared.row, shared.data, PROPOSALS)]


def _meetings(
    graph: Graph, links: Links, longest: int, random: np.random.Generator
) -> list[np.ndarray]:
    """For each length from 2, the routes on which walks from a fact's two ends most often meet."""
    facts = graph.train[_sample(graph.train[:, 1], FACTS, random)].astype(np.int64)
    heads, relations, tails = facts.repeat(WALKS, axis=0).T
    numbers = np.arange(len(facts)).repeat(WALKS) * links.entities
    arrivals, first = links.ends.argsort(kind="stable"), links.degrees.cumsum() - links.degrees

    def stray(
        start: np.ndarray, other: np.ndarray, length: int
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """After each step: where the walks that met no entity twice are, and how they came."""
        visits, table, fresh, stages = [other, start], relations[:, None], True, []
        for _ in range(length):
            edges = arrivals[first[visits[-1]] + random.integers(links.degrees[visits[-1]])]
            steps, ends = np.divmod(links.edges[edges] // links.entities, links.entities)
            fresh = fresh & np.logical_and.reduce([ends != each for each in visits])
            visits, table = [*visits, ends], np.c_[table, links.back(steps)]
            stages.append(((numbers + ends)[fresh], table[fresh]))
        return stages

    out, back = stray(heads, tails, (longest + 1) // 2), stray(tails, heads, longest // 2)
    tables = []
    for length in range(2, longest + 1):
        halves = out[(length - 1) // 2], back[length // 2 - 1]
        places = unique(halves[0][0])
        places = places[among(places, unique(halves[1][0]))]
        (left, lefts), (right, rights) = (_arrivals(places, *half) for half in halves)
        met = sparse.coo_array(left @ right.T)
        best = best_of_each(lefts[met.row, 0], met.data, PROPOSALS)
        tables.append(np.c_[lefts[met.row[best]], links.back(rights[met.col[best], :0:-1])])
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


def _measure(
    links: Links, routes: np.ndarray, questions: int, random: np.random.Generator
) -> np.ndarray:
    """For each route: the answers that it reaches, all entities that it reaches, and its paths."""
    steps, anchors = np.divmod(links.bundles, links.entities)
    asked = _sample(steps, questions, random)
    tree, totals = Routes(routes, 2 * links.relations), np.zeros((3, len(routes)))
    for some in np.array_split(asked, len(asked) // 256 + 1):
        cells, rows, paths = links.reach(Questions(anchors[some], steps[some]), tree)
        numbers, ends = np.divmod(cells, links.entities)
        right = links.holds(anchors[some][numbers], steps[some][numbers], ends)
        totals += [np.bincount(rows, each, len(routes)) for each in (right, None, paths)]
    return totals
