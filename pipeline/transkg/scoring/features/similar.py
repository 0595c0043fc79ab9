"""Nearest neighbours by the model's own vectors: entities that are alike have like answers."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from transkg.graph.index import Queries, TripleIndex
from transkg.scoring.cosines import COSINES, cosines, unit_rows
from transkg.scoring.feature import Feature


class Similar(Feature):
    columns = tuple(f"vectors of {each}" for each in COSINES)

    @cached_property
    def vectors(self) -> np.ndarray:
        """A model that only counts has none, and all its cosines are 0."""
        if not self.model.learnt:
            return np.zeros((len(self.model.graph.entities), 1), np.float32)
        return unit_rows(self.model.weights["entity"].cpu().numpy())

    def values(self, index: TripleIndex, queries: Queries, candidates: np.ndarray) -> Sequence[Any]:
        return cosines(self.vectors, index, queries, candidates)
