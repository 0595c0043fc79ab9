"""How alike a candidate and an anchor are to each other and to their groups, by any vectors."""

import numpy as np

from transkg.compiling.loops import inner, loop
from transkg.graph.index import Queries, TripleIndex
from transkg.graph.lists import Lists
from transkg.scoring.groups import with_anchors, with_answers

MOST_MEMBERS = 24  # of a group, that an entity is compared with

COSINES = (
    "candidate and anchor",
    "candidate and the closest known answer",
    "candidate and the known answers",
    "anchor and the closest that has this answer",
    "anchor and those that have this answer",
)


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)


def cosines(
    vectors: np.ndarray, index: TripleIndex, queries: Queries, candidates: np.ndarray
) -> list[np.ndarray]:
    """The COSINES, each (n,), from (entities, size) unit vectors."""
    columns = [pair_cosines(vectors, queries.anchors, candidates)]
    for compare in (with_answers, with_anchors):
        comparison = compare(index, queries, candidates)
        columns += [*_with_members(vectors, *comparison, comparison.order())]
    return columns


@inner(fastmath=True)
def _dot(vectors: np.ndarray, a: int, b: int) -> np.float32:
    total = np.float32(0)
    for column in range(vectors.shape[1]):
        total += vectors[a, column] * vectors[b, column]
    return total


@loop
def pair_cosines(vectors: np.ndarray, anchors: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    values = np.empty(len(anchors), np.float32)
    for row in range(len(anchors)):
        values[row] = _dot(vectors, anchors[row], candidates[row])
    return values


@loop
def _with_members(
    vectors: np.ndarray, members: Lists, groups: np.ndarray, entities: np.ndarray, order: np.ndarray
) -> np.ndarray:
    """(2, n): the highest cosine with another member, and the mean."""
    values, (starts, items, _) = np.zeros((2, len(groups)), np.float32), members
    for row in order:
        start = starts[groups[row]]
        count, highest, total = 0, -1.0, 0.0
        for place in range(start, min(start + MOST_MEMBERS, starts[groups[row] + 1])):
            if items[place] != entities[row]:
                cosine = float(_dot(vectors, entities[row], items[place]))
                count, highest, total = count + 1, max(highest, cosine), total + cosine
        if count:
            values[0, row], values[1, row] = highest, total / count
    return values
