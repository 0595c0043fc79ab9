"""Turns scores into probabilities: if the graph lacks an answer to a query, that this is one.

A logistic curve for each directed relation reads one triple's score, so no other candidate has to
be scored. The inputs are part of the stored format, since the weights have no names.
"""

from dataclasses import dataclass

import numpy as np

from transkg.graph.graph import ANSWER
from transkg.graph.index import TripleIndex

INPUTS, RELATION_INPUTS = 6, 4
BIAS = 3  # a constant input, of about the size of the others


@dataclass(frozen=True, eq=False)
class Calibrator:
    scale: np.ndarray  # (2,): a typical score of a true triple, and the scores' standard deviation
    weights: np.ndarray  # (directed relations, INPUTS)
    relation_weights: np.ndarray  # (relations, RELATION_INPUTS)

    def inputs(
        self, index: TripleIndex, triples: np.ndarray, side: int, scores: np.ndarray
    ) -> np.ndarray:
        """(n, INPUTS), for (n, 3) triples whose `side` is asked for."""
        (typical, unit), queries = self.scale, index.queries(triples, side)
        others = index.answer_counts(queries) - index.is_answer(queries, triples[:, ANSWER[side]])
        standard = (scores - typical) / unit
        columns = (
            standard,
            np.arcsinh(standard),
            np.full_like(standard, BIAS),
            np.log1p(others),
            np.log1p(index.anchor_counts[index.inverse(queries.relations)]) / 3,
            3 * (triples[:, 0] == triples[:, 2]),
        )
        return np.stack(columns, 1, dtype=np.float32)

    def logits(
        self, index: TripleIndex, triples: np.ndarray, side: int, scores: np.ndarray
    ) -> np.ndarray:
        weights = self.weights[index.queries(triples, side).relations]
        return (weights * self.inputs(index, triples, side, scores)).sum(1)

    def relation_logits(self, relations: np.ndarray, logits: np.ndarray) -> np.ndarray:
        """(n,): for the query (h, ?, t), from the (2, n) logits of the triples' heads and tails."""
        return (self.relation_weights[relations] * relation_inputs(logits)).sum(1)


def relation_inputs(logits: np.ndarray) -> np.ndarray:
    """(n, RELATION_INPUTS)"""
    both = logits / 3
    return np.stack([*both, both.min(0), np.full(both.shape[1], BIAS)], 1, dtype=np.float32)
