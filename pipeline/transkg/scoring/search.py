"""The best candidates for queries, among all entities."""

import numpy as np
from torch import Tensor

from transkg.graph.graph import HEAD, TAIL, best_of_each
from transkg.graph.index import Queries, TripleIndex
from transkg.progress import bar
from transkg.scoring.batches import QueryBatch, query_batches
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
        Where nothing more than train is barred, a shortlist that is long enough has the candidates.
        """
        tiles = self.scorer.tiles(self.scan, batch)
        ready = self.scorer.for_batch(batch, tiles)
        if ready.corrections and known is self.scorer.index and noise is None:
            rows, listed = np.divmod(ready.corrections.pairs, known.entities)
            if np.bincount(rows, minlength=len(batch.firsts)).min() >= k:
                found = ready.distances(rows, listed).cpu().numpy()
                kept = best_of_each(rows, -found, k).reshape(-1, k)[batch.rows]
                return found[kept], listed[kept]
        rounded, best = ready.top_k(tiles, known, k, noise)
        exact = ready.distances(np.arange(len(best)).repeat(best.shape[1]), best.ravel())
        distances = np.where(np.isfinite(rounded), exact.cpu().numpy().reshape(best.shape), np.inf)
        return distances[batch.rows], best[batch.rows]


def best_answers(
    scorer: Scorer, queries: Queries, known: TripleIndex, k: int, noise: Tensor | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Up to `k` triples for each query, none of them `known`: its row, the triple and its score."""
    search, count = Search(scorer, len(queries.anchors)), scorer.index.relations
    asked = scorer.index.triples(queries, queries.anchors)
    found = [(np.zeros(0, int), asked[:0], np.zeros(0, np.float32))]
    with bar("searching", len(asked), " queries") as progress:
        for side in (HEAD, TAIL):
            (rows,) = np.nonzero((queries.relations >= count) == (side == HEAD))
            for batch in query_batches(scorer.model, asked[rows], side):
                distances, best = search.top_k(batch, known, k, noise)
                own, real = rows[batch.places].repeat(best.shape[1]), np.isfinite(distances).ravel()
                found.append((own[real], batch.completed(best)[real], 0 - distances.ravel()[real]))
                progress.update(len(batch.triples))
    rows, triples, scores = map(np.concatenate, zip(*found, strict=True))
    return rows, triples, scores
