"""The best candidates for queries, among all entities."""

import numpy as np
from torch import Tensor

from transkg.graph.index import TripleIndex
from transkg.scoring.batches import QueryBatch
from transkg.scoring.scorer import Scorer


class Search:
    """For about that many queries in all."""

    def __init__(self, scorer: Scorer, queries: int) -> None:
        self.scorer = scorer
        self.scan = scorer.kept_scan if queries == 1 else scorer.kernel.scan(queries)

    def top_k(
        self, batch: QueryBatch, known: TripleIndex, k: int, noise: Tensor | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """(triples, k): the exact distances of the best candidates, and those candidates.

        A `known` answer's distance is ∞. The (entities,) `noise` is added to choose by, and no more.
        """
        tiles = self.scorer.tiles(self.scan, batch)
        ready = self.scorer.for_batch(batch, tiles)
        rounded, best = ready.top_k(tiles, known, k, noise)
        exact = ready.distances(np.arange(len(best)).repeat(best.shape[1]), best.ravel())
        distances = np.where(np.isfinite(rounded), exact.cpu().numpy().reshape(best.shape), np.inf)
        return distances[batch.rows], best[batch.rows]
