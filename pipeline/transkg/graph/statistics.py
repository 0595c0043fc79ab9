"""What the facts say of each relation: its shape, and which relations it overlaps."""

import numpy as np
from scipy import sparse

from transkg.graph.graph import HEAD, TAIL, Graph, among

CATEGORIES = ("1-1", "1-N", "N-1", "N-N")


def fan_out(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """Each relation's tails per head and heads per tail; 1 for a relation that train lacks."""

    def per_relation(relations: np.ndarray) -> np.ndarray:
        return np.bincount(relations, minlength=len(graph.relations)).clip(min=1)

    facts = per_relation(graph.distinct(graph.train)[:, 1])
    heads, tails = (per_relation(graph.fillers(side)[:, 0]) for side in (HEAD, TAIL))
    return facts / heads, facts / tails


def categories(graph: Graph) -> np.ndarray:
    """Each relation's index in CATEGORIES."""
    tph, hpt = fan_out(graph)
    return 2 * (hpt >= 1.5) + (tph >= 1.5)


def single_valued(graph: Graph, below: float = 1.5) -> np.ndarray:
    """(relations, 2): whether a question for that side has fewer answers than that, on average."""
    return np.stack(fan_out(graph)[::-1], axis=1) < below


def overlaps(graph: Graph, facts: np.ndarray) -> tuple[sparse.coo_array, np.ndarray]:
    """How many entity pairs each two relations share among distinct facts, and each one's size.

    Column n + R stands for relation n reversed. A relation is not set against itself.
    """
    count, entities = len(graph.relations), np.int64(len(graph.entities))
    heads, relations, tails = facts[_in_company(graph, facts)].T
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
    return shared, np.bincount(facts[:, 1], minlength=count)


def _in_company(graph: Graph, facts: np.ndarray) -> np.ndarray:
    """The few facts that can overlap: loops, and those whose entities another fact links too."""
    pairs = graph.pairs(facts)
    ordered = np.sort(pairs)
    return among(pairs, ordered[1:][ordered[1:] == ordered[:-1]]) | (facts[:, 0] == facts[:, 2])
