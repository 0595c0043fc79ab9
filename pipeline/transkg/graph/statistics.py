"""What the triples say of each relation: its shape, and which relations it overlaps."""

import numpy as np
from scipy import sparse

from transkg.graph.graph import HEAD, TAIL, Graph, among

CATEGORIES = ("1-1", "1-N", "N-1", "N-N")


def fan_out(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """Each relation's tails per head and heads per tail; 1 for a relation that train lacks."""

    def per_relation(relations: np.ndarray) -> np.ndarray:
        return np.bincount(relations, minlength=len(graph.relations)).clip(min=1)

    triples = per_relation(graph.distinct(graph.train)[:, 1])
    heads, tails = (per_relation(graph.fillers(side)[:, 0]) for side in (HEAD, TAIL))
    return triples / heads, triples / tails


def categories(graph: Graph) -> np.ndarray:
    """(relations,): each relation's index in CATEGORIES."""
    tph, hpt = fan_out(graph)
    return 2 * (hpt >= 1.5) + (tph >= 1.5)


def overlaps(graph: Graph, triples: np.ndarray) -> tuple[sparse.coo_array, np.ndarray]:
    """(R, 2R): how many entity pairs each two relations share; and (R,): each one's size.

    The triples must be distinct. Column n + R stands for relation n reversed.
    A relation is not compared with itself.
    """
    count, entities = len(graph.relations), np.int64(len(graph.entities))
    heads, relations, tails = triples[_may_overlap(graph, triples)].T
    pairs, rows = np.unique(
        np.r_[heads * entities + tails, tails * entities + heads], return_inverse=True
    )
    columns = np.r_[relations, relations + count]
    holds = sparse.csr_array(
        (np.ones(len(rows), np.int32), (rows, columns)), (len(pairs), 2 * count)
    )
    shared = sparse.coo_array(holds[:, :count].T @ holds)
    shared.data[shared.row == shared.col] = 0
    shared.eliminate_zeros()
    return shared, np.bincount(triples[:, 1], minlength=count)


def _may_overlap(graph: Graph, triples: np.ndarray) -> np.ndarray:
    """(n,): whether each triple is a self-loop, or another triple links its two entities too."""
    pairs = graph.pairs(triples)
    ordered = np.sort(pairs)
    return among(pairs, ordered[1:][ordered[1:] == ordered[:-1]]) | (triples[:, 0] == triples[:, 2])
