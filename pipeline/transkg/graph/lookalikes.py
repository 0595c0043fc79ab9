"""Relations that link the same pairs of entities, so that one's triples give the other's away."""

from typing import NamedTuple

import numpy as np

from transkg.graph.graph import Graph
from transkg.graph.statistics import overlaps

TWIN_SHARE, TWIN_PAIRS = 0.8, 5  # what two relations must share, of the larger one's entity pairs


class Lookalikes(NamedTuple):
    """Duplicates agree in direction and inverses do not. A symmetric relation is its own inverse."""

    relations: np.ndarray  # (n, 2)
    inverse: np.ndarray  # (n,)
    pairs: np.ndarray  # (n,): how many entity pairs the two share
    shares: np.ndarray  # (n,): the same, as a share of the larger relation


def lookalikes(graph: Graph, triples: np.ndarray) -> Lookalikes:
    """The duplicate and inverse relations of distinct (m, 3) triples, most shared pairs first."""
    shared, sizes = overlaps(graph, triples)
    reverse, others = np.divmod(shared.col, len(sizes))
    shares = shared.data / np.maximum(sizes[shared.row], sizes[others])
    alike = (shares >= TWIN_SHARE) & (shared.data >= TWIN_PAIRS) & (shared.row <= others)
    order = np.lexsort((others, shared.row, -shared.data))
    found = order[alike[order]]
    relations = np.c_[shared.row, others]
    return Lookalikes(relations[found], reverse[found] == 1, shared.data[found], shares[found])
