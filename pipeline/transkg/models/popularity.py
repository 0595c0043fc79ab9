"""The count-only baseline: a candidate scores how often train has it in the slot asked about."""

from functools import cached_property

import torch
from torch import Tensor

from transkg.graph.graph import HEAD, TAIL
from transkg.models.base import Estimates, Model, Scan, Tiles


class Popularity(Model):
    sided = True

    @cached_property
    def _counts(self) -> tuple[Tensor, Tensor]:
        """Sorted keys of (relation, side, entity), then a sentinel, and how often each occurs."""
        facts = self.ids(self.graph.distinct(self.graph.train))
        keys = [self._key(facts[:, 1], side, facts[:, 2 * side]) for side in (HEAD, TAIL)]
        sentinel = facts.new_tensor([torch.iinfo(torch.int64).max])
        return torch.cat([*keys, sentinel]).unique(return_counts=True)

    def _key(self, relations: Tensor, side: int, entities: Tensor | int) -> Tensor:
        return (2 * relations + side) * len(self.graph.entities) + entities

    def distances(self, facts: Tensor, side: int) -> Tensor:
        keys, counts = self._counts
        asked = self._key(facts[:, 1], side, facts[:, 2 * side])
        places = torch.searchsorted(keys, asked)
        return -(counts[places] * (keys[places] == asked)).float()

    def scanner(self, questions: int, relations: Tensor | None = None) -> Scan:
        def scan(facts: Tensor, side: int) -> Tiles:
            relations, rows = facts[:, 1].unique(return_inverse=True)

            def tile(among: range) -> Estimates:
                candidates = torch.arange(among.start, among.stop, device=self.device)
                grid = torch.cartesian_prod(relations, candidates)[:, [1, 0, 1]]
                return Estimates(self.distances(grid, side).view(len(relations), -1)[rows], None)

            return tile

        return scan
