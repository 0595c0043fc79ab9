"""TransRFT's relation neighbourhood: whether a similar relation links the two entities.

A relation n, forward or inverse, has the confidence c = |n ∩ r| / (|n| + 1) over the entity pairs
of train. The feature is c for each of r's closest neighbours that links the pair, and 0 otherwise.
"""

from typing import Any

import numpy as np

from transkg.graph.graph import Graph, best_of_each
from transkg.graph.index import Queries, TripleIndex
from transkg.graph.statistics import overlaps
from transkg.models.base.model import Model
from transkg.rules.mining import Rules
from transkg.rules.support import Support, best_paths
from transkg.rules.walk import RuleTrie, count_paths
from transkg.scoring.feature import SparseFeature, Tables


class Neighbourhood(SparseFeature):
    """Each neighbour is a rule of one step, for both sides."""

    columns = ("closest relation", "second closest relation", "third closest relation")
    only_for = True

    def __init__(self, model: Model, tables: Tables) -> None:
        super().__init__(model, tables)
        relations, places = np.nonzero(used := tables["confidences"] > 0)
        forward, count = np.c_[relations, tables["relations"][used]], len(used)
        rules = np.r_[forward, (forward + count) % (2 * count)]
        self.rules = Rules(rules, np.tile(tables["confidences"][used], 2))
        self.trie, self.places = RuleTrie.of(rules, loops=True), np.tile(places, 2)

    @classmethod
    def mine(cls, graph: Graph, index: TripleIndex, settings: Any) -> Tables:
        """Both are (relations, 3). A relation with fewer neighbours has confidences of 0."""
        shared, sizes = overlaps(graph, graph.distinct(graph.train))
        confidence = shared.data / (sizes[shared.col % len(sizes)] + 1)
        closeness = confidence * np.sqrt(shared.data / (sizes[shared.row] + 1))
        kept = best_of_each(shared.row, closeness, len(cls.columns))
        rows = shared.row[kept]
        places = np.arange(len(kept)) - np.searchsorted(rows, rows)

        shape = len(sizes), len(cls.columns)
        relations, confidences = np.zeros(shape, np.int64), np.zeros(shape, np.float32)
        relations[rows, places], confidences[rows, places] = shared.col[kept], confidence[kept]
        return {"relations": relations, "confidences": confidences}

    def nonzero(
        self, index: TripleIndex, queries: Queries, pairs: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        reached, rules, _ = count_paths(index, self.trie, queries, pairs)
        distinct, numbers = np.unique(reached, return_inverse=True)
        values = np.zeros((len(self.columns), len(distinct)), np.float32)
        values[self.places[rules], numbers] = self.rules.confidences[rules]
        return distinct, values

    def support(self, index: TripleIndex, triples: np.ndarray, side: int) -> Support:
        return best_paths(index, self.rules, self.trie, triples, side)
