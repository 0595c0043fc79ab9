"""The count-only baseline: a candidate scores how often train has it in the slot asked about."""

import numpy as np
import torch
from torch import Tensor

from transkg.models.base.model import Kernel, Model, Scan, Tile, Tiles


class Popularity(Model):
    class Settings(Model.Settings):
        learns = False

    sided = True

    def distances(self, triples: Tensor, side: int) -> Tensor:
        # A tail's count is the number of its heads, and a head's the number of its tails.
        counts = self.index.answer_counts(self.index.queries(triples.cpu().numpy(), 1 - side))
        return -torch.from_numpy(counts).float().to(self.device)

    def kernel(self) -> Kernel | None:
        return _Kernel(self)


class _Kernel(Kernel):
    def __init__(self, model: Model) -> None:
        self.model = model

    def scan(self, queries: int, relations: Tensor | None = None) -> Scan:
        index = self.model.index

        def tiles(triples: Tensor, side: int) -> Tiles:
            inverses = index.queries(triples.cpu().numpy(), 1 - side).relations
            distinct, rows = np.unique(inverses, return_inverse=True)

            def tile(candidates: range) -> Tile:
                counts = self.model.ids(index.answer_count_grid(distinct, candidates))
                return Tile((-counts.float())[self.model.ids(rows)], None)

            return tile

        return tiles
