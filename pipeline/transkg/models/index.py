"""A set of facts that answers "is it known?" and "what completes it?" for whole tensors."""

from copy import copy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from transkg.graph.graph import TAIL, Graph, unique


class Pairs(NamedTuple):
    """Cells of a (questions, candidates) matrix; usable as its index."""

    questions: Tensor
    candidates: Tensor


class FactIndex:
    """Sorted keys of the facts in both directions: relation r + R is r read from tail to head."""

    def __init__(self, graph: Graph, facts: np.ndarray, device: torch.device) -> None:
        self.entities, self.relations = len(graph.entities), len(graph.relations)
        backward = facts[:, ::-1] + (0, self.relations, 0)
        keys = unique(np.concatenate([graph.keys(facts), graph.keys(backward)]))
        # The sentinel gives every search a place to land.
        self.keys = torch.from_numpy(np.append(keys, np.iinfo(np.int64).max)).to(device)

    def with_answers_as(self, new_ids: Tensor) -> "FactIndex":
        """The same questions, with each answer renumbered."""
        index, answers = copy(self), self.keys[:-1] % self.entities
        index.keys = torch.cat(
            [(self.keys[:-1] - answers + new_ids[answers]).sort().values, self.keys[-1:]]
        )
        return index

    def _key(self, anchors: Tensor, relations: Tensor, answers: Tensor | int) -> Tensor:
        return (relations * self.entities + anchors) * self.entities + answers

    def holds(self, heads: Tensor, relations: Tensor, tails: Tensor) -> Tensor:
        keys = self._key(heads, relations, tails)
        return self.keys[torch.searchsorted(self.keys, keys)] == keys

    def answers(self, facts: Tensor, side: int, among: range) -> Pairs:
        """Every entity that can stand on `side` of each fact, counted from the start of `among`."""
        heads, relations, tails = facts.unbind(1)
        if side == TAIL:
            first = self._key(heads, relations, among.start)
        else:
            first = self._key(
                tails, (relations + self.relations) % (2 * self.relations), among.start
            )
        starts = torch.searchsorted(self.keys, first)
        counts = torch.searchsorted(self.keys, first + len(among)) - starts
        questions, places = spelt_out(starts, counts)
        return Pairs(
            questions, self.keys.index_select(0, places) - first.index_select(0, questions)
        )


def spelt_out(starts: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
    """Each run's number beside each of its members, from start to start + count."""
    numbers = torch.repeat_interleave(counts)
    members = (starts - counts.cumsum(0) + counts).index_select(0, numbers)
    return numbers, members.add_(torch.arange(len(members), device=members.device))
