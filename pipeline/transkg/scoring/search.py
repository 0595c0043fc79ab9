"""The best candidates for queries, among all entities."""

import numpy as np
import torch
from torch import Tensor

from transkg.graph.index import TripleIndex
from transkg.scoring.batches import TILES, QueryBatch, candidate_ranges
from transkg.scoring.scorer import FeatureCache, Scorer


class Search:
    """For about that many queries in all."""

    def __init__(self, scorer: Scorer, queries: int) -> None:
        self.scorer, width = scorer, TILES[scorer.model.device.type][1]
        self.scan = scorer.single_scan if queries == 1 else scorer.kernel.scan(queries)
        # A lone query's time is all overhead, so its tiles are wide.
        self.ranges = candidate_ranges(scorer, width * (16 if queries == 1 else 1))

    def top_k(
        self, batch: QueryBatch, known: TripleIndex, k: int, noise: Tensor | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """(triples, k): the lowest distances, which may be rounded, and the candidates that have them.

        A `known` answer's distance is ∞. The (entities,) `noise` is added to the distances.
        """
        ids, found = self.scorer.model.ids, []
        tiles = self.scan(ids(batch.firsts), batch.side)
        features = FeatureCache(self.scorer, batch.queries)
        for candidates in self.ranges:
            tile = features.tile(tiles(candidates), candidates)
            values = tile.values if tile.power == 1 else tile.rooted().values
            if noise is not None:
                values += noise[candidates.start : candidates.stop]
            values[tuple(map(ids, known.answers(batch.queries, candidates)))] = torch.inf
            values, columns = values.topk(min(k, len(candidates)), largest=False)
            found.append((values, columns + candidates.start))
        values, best = (torch.cat(each, 1) for each in zip(*found, strict=True))
        values, columns = values.topk(min(k, known.entities), largest=False)
        return values.cpu().numpy()[batch.rows], best.gather(1, columns).cpu().numpy()[batch.rows]
