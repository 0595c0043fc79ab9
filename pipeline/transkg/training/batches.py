"""Shuffles the training triples into batches of one shape, so that a step compiles once."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from transkg.models.base.groups import GROUP, groups
from transkg.training.rng import Rng

Batch = Any  # a NamedTuple of tensors, whose shapes are the same in every batch


class Batches(NamedTuple):
    """An epoch. Each tensor is (batches, triples), or (batches, groups, triples of one relation)."""

    heads: Tensor
    relations: Tensor
    tails: Tensor
    real: Tensor  # false for the repeats that pad a batch or a group


class BatchSampler:
    def __init__(self, triples: Tensor, batch_size: int, grouped: bool, rng: Rng) -> None:
        self.columns, self.rng, self.grouped = triples.T.contiguous(), rng, grouped
        # What is shuffled: single triples, or groups of places among them as sorted by relation.
        self.units, size = len(triples), batch_size
        width = max(1, min(GROUP, batch_size // 8)) if grouped else 1
        if grouped:
            self.places, self.real = groups(triples[:, 1], width)
            self.units, size = len(self.places), batch_size // width
        size = min(size, self.units)
        self.group_width, self.batch_size = width, size * width
        padded = torch.arange(self.units + -self.units % size, device=triples.device)
        self.first_time = (padded < self.units).view(-1, size)

    def shuffled(self) -> Batches:
        order, real = self.rng.permutation(self.units), self.first_time
        order = torch.cat([order, order[: real.numel() - self.units]]).view_as(real)
        if self.grouped:
            shuffled = self.rng.permutation(self.columns.shape[1])
            by_relation = shuffled[self.columns[1, shuffled].argsort(stable=True)]
            order, real = by_relation[self.places[order]], self.real[order] & real[..., None]
        heads, relations, tails = (
            column.index_select(0, order.flatten()).view_as(order) for column in self.columns
        )
        return Batches(heads, relations, tails, real)


def chosen(batch: Batch, places: np.ndarray) -> Batch:
    """The triples at those places, of a batch on the CPU that has a row for each."""
    rows = torch.from_numpy(places)
    return batch._make([each.index_select(0, rows) for each in batch])


def with_loss(batch: Batch, losses: Tensor) -> Batch:
    """The triples whose loss is not 0. A loss that is not a number stays, to stop the run."""
    return chosen(batch, np.flatnonzero(losses.numpy() != 0))
