"""Deals the training facts into batches of one shape, so that a step compiles once."""

from typing import NamedTuple

import torch
from torch import Tensor

from transkg.models.groups import GROUP, groups
from transkg.training.dice import Dice


class Deal(NamedTuple):
    """An epoch. Each tensor is (batches, facts), or (batches, groups, facts of one relation)."""

    heads: Tensor
    relations: Tensor
    tails: Tensor
    real: Tensor  # false for the repeats that fill a batch or a group


class Dealer:
    def __init__(self, facts: Tensor, batch_size: int, grouped: bool, dice: Dice) -> None:
        self.columns, self.dice, self.grouped = facts.T.contiguous(), dice, grouped
        # What is shuffled: single facts, or groups of places in the facts as sorted by relation.
        self.units, size = len(facts), batch_size
        width = max(1, min(GROUP, batch_size // 8)) if grouped else 1
        if grouped:
            self.places, self.real = groups(facts[:, 1], width)
            self.units, size = len(self.places), batch_size // width
        self.size = min(size, self.units)
        self.width, self.facts_per_batch = width, self.size * width
        dealt = torch.arange(self.units + -self.units % self.size, device=facts.device)
        self.first_time = (dealt < self.units).view(-1, self.size)

    def deal(self) -> Deal:
        order, real = self.dice.permutation(self.units), self.first_time
        order = torch.cat([order, order[: real.numel() - self.units]]).view_as(real)
        if self.grouped:
            shuffled = self.dice.permutation(self.columns.shape[1])
            by_relation = shuffled[self.columns[1, shuffled].argsort(stable=True)]
            order, real = by_relation[self.places[order]], self.real[order] & real[..., None]
        heads, relations, tails = (
            c.index_select(0, order.flatten()).view_as(order) for c in self.columns
        )
        return Deal(heads, relations, tails, real)
