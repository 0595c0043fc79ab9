"""A model, features and a head, made ready for one batch of queries."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from transkg.errors import NotFinite
from transkg.graph.graph import ANSWER
from transkg.graph.index import TripleIndex
from transkg.models.base.model import Model, Tile, Tiles
from transkg.scoring.batches import QueryBatch, candidate_ranges
from transkg.scoring.feature import Feature, SparseAmounts, Term
from transkg.scoring.heads import Head

STRIDES = 8  # candidates that a search dismisses together, if the best of them is far behind


class BatchScorer:
    """A pair is a query's row in the batch and a candidate.

    With `wanted`, the sorted numbers row × entities + candidate, only those pairs will be scored.
    """

    def __init__(
        self,
        model: Model,
        features: Sequence[Feature],
        head: Head | None,
        batch: QueryBatch,
        wanted: np.ndarray | None = None,
    ) -> None:
        self.model, self.batch, self.has_head = model, batch, head is not None
        own = [each for each in features if each.first_stage_columns]
        self.terms: dict[Feature, Term] = {
            feature: feature.term(batch.queries, combiner, wanted)
            for feature, combiner in zip(own, head.combiners(own) if head else [], strict=True)
        }
        scales = head.scales(batch.queries.relations) if head else None
        self.scales = None if scales is None else torch.from_numpy(scales).to(model.device)
        self.corrections: SparseAmounts | None = None  # the re-ranker's, once it has made them

    def model_distances(self, rows: np.ndarray, candidates: np.ndarray) -> Tensor:
        """(n,), of n pairs."""
        triples = self.batch.firsts[rows]
        triples[:, ANSWER[self.batch.side]] = candidates
        return finite(self.model.distances(self.model.ids(triples), self.batch.side))

    def distances(
        self, rows: np.ndarray, candidates: np.ndarray, own: Tensor | None = None
    ) -> Tensor:
        """(n,): the exact distances of n pairs. `own` are the model's, if the caller has them."""
        own = self.model_distances(rows, candidates) if own is None else own
        combined = own.clone() if self.scales is None else own * self.scales[rows]
        for step in self._steps():
            step.apply_to_pairs(combined, rows, candidates)
        return combined

    def tile(self, tile: Tile, candidates: range) -> Tile:
        """From the model's tile, which stays as it is."""
        if not self.has_head:
            return tile
        values, error, _ = tile.rooted()
        if self.scales is not None:
            values.mul_(self.scales[:, None])
            error = None if error is None else error * self.scales
        for step in self._steps():
            step.apply_to_tile(values, candidates)
        return Tile(values, error)

    def _steps(self) -> list[Term | SparseAmounts]:
        return [*self.terms.values(), *filter(None, [self.corrections])]

    def unknown(self, tiles: Tiles, known: TripleIndex) -> Iterator[tuple[range, Tensor]]:
        """All distances, which may be rounded, a range at a time. A `known` answer's is ∞."""
        for candidates in candidate_ranges(self.model, len(self.batch.firsts)):
            tile = self.tile(tiles(candidates), candidates)
            values = tile.values if tile.power == 1 else tile.rooted().values
            answers = known.answers(self.batch.queries, candidates)
            values[tuple(map(self.model.ids, answers))] = torch.inf
            yield candidates, values

    def top_k(
        self, tiles: Tiles, known: TripleIndex, k: int, noise: Tensor | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """(queries, k): the lowest of those, and their candidates. The (entities,) `noise` is added."""
        # Merged as they come: hundreds of small results would pin the tiles' freed memory between them.
        lowest = self.model.ids(np.zeros((len(self.batch.firsts), 0))).float()
        best = lowest.long()
        for candidates, values in self.unknown(tiles, known):
            if noise is not None:
                values += noise[candidates.start : candidates.stop]
            values, columns = _lowest(values, k)
            values = torch.cat([lowest, values], 1)
            lowest, places = values.topk(min(k, values.shape[1]), largest=False)
            best = torch.cat([best, columns + candidates.start], 1).gather(1, places)
        return lowest.cpu().numpy(), best.cpu().numpy()


def _lowest(values: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """As `topk`, unsorted. The k lowest lie in the k groups of columns that have the lowest minima."""
    (height, width), count = values.shape, values.shape[1] // STRIDES
    columns = torch.arange(width, device=values.device).expand(height, -1)
    if count > 2 * k:
        minima = values[:, : count * STRIDES].unflatten(1, (STRIDES, count)).amin(1)
        groups = minima.topk(k, largest=False, sorted=False).indices
        offsets = count * columns[:, :STRIDES, None]
        columns = torch.cat(
            [(groups[:, None] + offsets).flatten(1), columns[:, count * STRIDES :]], 1
        )
        values = values.gather(1, columns)
    values, places = values.topk(min(k, width), largest=False, sorted=False)
    return values, columns.gather(1, places)


def finite(distances: Tensor) -> Tensor:
    if not distances.isfinite().all():
        raise NotFinite
    return distances
