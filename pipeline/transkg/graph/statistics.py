"""What the facts say of each relation: its shape, and which relations it overlaps."""

import numpy as np
from scipy import sparse

from transkg.graph.graph import HEAD, TAIL, Graph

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


def overlaps(graph: Graph, facts: np.ndarray) -> tuple[sparse.coo_array, np.ndarray]:
    """How many entity pairs of the facts each two relations share, and each relation's size.

    Column n + R stands for relation n reversed. A relation is not set against itself.
    """
    heads, relations, tails = graph.distinct(facts).T
    count, entities = len(graph.relations), np.int64(len(graph.entities))
    forward = heads * entities + tails
    order = np.argsort(forward)
    forward, owners = forward[order], relations[order]
    first = np.diff(forward, prepend=-1) != 0
    pairs = forward[first]

    def incidence(rows: np.ndarray, columns: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array(
            (np.ones(len(rows), np.int32), (rows, columns)), (len(pairs), count)
        )

    holds = incidence(np.cumsum(first) - 1, owners)
    backward = tails * entities + heads
    order = np.argsort(backward)
    places = np.searchsorted(pairs, backward[order]).clip(max=len(pairs) - 1)
    found = pairs[places] == backward[order]
    holds_reversed = incidence(places[found], relations[order][found])

    shared = sparse.coo_array(holds.T @ sparse.hstack([holds, holds_reversed], format="csr"))
    shared.data[shared.row == shared.col] = 0
    shared.eliminate_zeros()
    return shared, np.bincount(relations, minlength=count)
