"""What the other triples between two entities say of a triple, as `A spouse B` does of `B spouse A`."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from transkg.graph.graph import Graph
from transkg.graph.index import TripleIndex, ragged_arange
from transkg.graph.statistics import overlaps

MIRRORED = 1.0  # the odds, at least, with which a reversed triple must imply one to be its mirror


class Linked(NamedTuple):
    """Each is (n,). A link's odds are those with which its relation comes with the triple's."""

    links: np.ndarray  # how many other triples link the two entities
    best_odds: np.ndarray
    best_reversed_odds: np.ndarray
    never: np.ndarray  # the most triples of a linking relation that never comes with the triple's

    @property
    def mirrored(self) -> np.ndarray:
        return self.best_reversed_odds >= MIRRORED


class Mirrors:
    def __init__(self, graph: Graph, index: TripleIndex) -> None:
        shared, self.sizes = overlaps(graph, graph.distinct(graph.train))
        self.index, self.shared = index, sparse.csr_array(shared)  # (relations, directed relations)

    def linked(self, triples: np.ndarray, stated: np.ndarray) -> Linked:
        """A triple that is `stated` counts neither as a link nor towards the odds."""
        index, (heads, relations, tails) = self.index, triples.astype(np.int64).T
        rows, places = ragged_arange(*index.links(heads, tails))
        links = index.link_keys[places] % (2 * index.relations)
        other = (links != relations[rows]) & (heads != tails)[rows]
        rows, links, found = rows[other], links[other], np.zeros((4, len(triples)))
        if len(rows):
            both = self.shared[relations[rows], links] - stated[rows]
            others = self.sizes[links % index.relations] - 1
            odds = both / (others - both + 1).clip(min=1)
            found[0] = np.bincount(rows, minlength=len(triples))
            values = odds, odds * (links >= index.relations), others * (both == 0)
            for column, each in zip(found[1:], values, strict=True):
                np.maximum.at(column, rows, each)
        return Linked(*found)

    def implied(self, least_odds: float = MIRRORED) -> np.ndarray:
        """(n, 3): the triples, stated or not, that one other implies with those odds."""
        index, shared = self.index, self.shared.tocoo()
        odds = shared.data / (self.sizes[shared.col % index.relations] - shared.data + 1)
        relations, links = (each[odds >= least_odds].astype(np.int64) for each in shared.coords)
        starts, stops = index.keys.searchsorted(np.stack([links, links + 1]) * index.entities**2)
        rows, places = ragged_arange(starts, stops - starts)
        heads, tails = np.divmod(index.keys[places] % index.entities**2, index.entities)
        return np.c_[heads, relations[rows], tails]
