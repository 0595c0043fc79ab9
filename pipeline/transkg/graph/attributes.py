"""Attributes, in KR-EAR's sense, and how their values go together in train."""

import numpy as np
from scipy import sparse

from transkg.graph.graph import TAIL, Graph
from transkg.graph.types import relation_between

TRIPLES_PER_VALUE = 10  # values must recur for their set to count as closed


def attributes(graph: Graph, most_values: int) -> np.ndarray:
    """For each relation, whether its tails come from a small closed set."""
    count = len(graph.relations)
    values = np.bincount(graph.fillers(TAIL)[:, 0], minlength=count)
    triples = np.bincount(graph.distinct(graph.train)[:, 1], minlength=count)
    return (values > 0) & (values <= most_values) & (triples >= TRIPLES_PER_VALUE * values)


class Correlations:
    """A trait is an (attribute, value). A triple scores the mean of P(its trait | other trait),
    over the traits that its head has under other attributes."""

    def __init__(self, graph: Graph, chosen: np.ndarray) -> None:
        heads, relations, tails = graph.distinct(graph.train[chosen[graph.train[:, 1]]]).T
        self.chosen, self.entities = chosen, np.int64(len(graph.entities))
        self.traits, numbers = np.unique(relations * self.entities + tails, return_inverse=True)
        self.owners, count = self.traits // self.entities, len(self.traits)
        # The last column stands for any trait that train lacks.
        has = relation_between(np.c_[heads, numbers], (len(graph.entities), count + 1))
        self.has = has.astype(np.float32)
        together = sparse.coo_array(self.has.T @ self.has)
        together.data /= together.diagonal()[together.row]
        together.data[self.owners[together.row] == self.owners[together.col]] = 0
        self.given = sparse.csr_array(together.T)  # [trait, other] = P(trait | other)
        self.by_attribute = sparse.csr_array(
            (np.ones(len(heads), np.float32), (heads, relations)),
            (len(graph.entities), len(chosen)),
        )
        self.totals = self.has.sum(axis=1)

    def _numbers(self, relations: np.ndarray, tails: np.ndarray) -> np.ndarray:
        keys = relations * self.entities + tails
        places = np.searchsorted(self.traits, keys)
        return np.where(np.append(self.traits, -1)[places] == keys, places, len(self.traits))

    def of(self, triples: np.ndarray) -> np.ndarray:
        scores, rows = (
            np.zeros(len(triples), np.float32),
            np.flatnonzero(self.chosen[triples[:, 1]]),
        )
        for chunk in np.array_split(rows, len(rows) // 4096 + 1) if len(rows) else ():
            heads, relations, tails = triples[chunk].T
            sums = (self.has[heads] * self.given[self._numbers(relations, tails)]).sum(axis=1)
            scores[chunk] = sums / (self.totals[heads] - self.by_attribute[heads, relations]).clip(
                min=1
            )
        return scores

    def against(
        self, triples: np.ndarray, side: int, among: range
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows of `triples` that are attributes, and their score with each candidate on `side`."""
        rows, span = np.flatnonzero(self.chosen[triples[:, 1]]), slice(among.start, among.stop)
        heads, relations, tails = triples[rows].T
        scores = np.zeros((len(rows), len(among)), np.float32)
        if side == TAIL:  # only the attribute's own values can score
            values = self.traits % self.entities
            inside = (values >= among.start) & (values < among.stop)
            row, trait = np.nonzero((relations[:, None] == self.owners) & inside)
            scores[row, values[trait] - among.start] = self.of(
                np.c_[heads[row], relations[row], values[trait]]
            )
        elif len(rows):
            sums = (self.has[span] @ self.given[self._numbers(relations, tails)].toarray().T).T
            own = self.by_attribute[span][:, relations].toarray().T
            scores[:] = sums / (self.totals[span] - own).clip(min=1)
        return rows, scores
