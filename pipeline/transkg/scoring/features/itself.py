"""Whether the candidate is the query's own anchor, which distance models tend to rank first."""

import numpy as np

from transkg.graph.index import Queries, TripleIndex
from transkg.scoring.feature import SparseFeature


class Itself(SparseFeature):
    columns = ("itself",)

    def nonzero(
        self, index: TripleIndex, queries: Queries, pairs: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        count = len(queries.anchors)
        return np.arange(count) * index.entities + queries.anchors, np.ones((1, count), np.float32)
