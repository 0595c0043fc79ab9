"""Queries to fit or check probabilities on, drawn by what train says of them alone."""

import numpy as np

from transkg.graph.index import Queries
from transkg.scoring.context import Context


class QueryDraw:
    """About `count` queries for the functional sides, more often those that may lack an answer."""

    def __init__(self, context: Context, count: int, seed: int = 0) -> None:
        self.context, relations = context, np.arange(context.index.relations)
        queries = context.slots.some_queries(context.functional_relations(relations))
        weights = self._weights(queries)
        self.scale = count / weights.sum()
        chosen = np.random.default_rng(seed).random(len(weights)) < self.scale * weights
        self.queries = queries.take(chosen)

    def _weights(self, queries: Queries) -> np.ndarray:
        return np.sqrt(self.context.slots.lacking(queries).clip(0.001, 30))

    def rates(self, queries: Queries) -> np.ndarray:
        """(n,): the chance that each had of being drawn."""
        answered = self.context.index.answer_counts(queries) > 0
        coverage = np.where(answered, 1, self.context.slots.coverage(queries.relations))
        return coverage * (self.scale * self._weights(queries)).clip(max=1)
