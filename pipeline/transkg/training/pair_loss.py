"""Losses that set each triple against negatives of its own, made by replacing one of its ends."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from transkg.graph.graph import HEAD, TAIL
from transkg.models.base.embedding import RowIds, Rows
from transkg.models.base.model import Weights
from transkg.scoring.heads import ProductHead
from transkg.scoring.scorer import Scorer
from transkg.settings.base import PositiveCount
from transkg.settings.negatives import SamplerSettings
from transkg.training.batches import BatchSampler
from transkg.training.loss import Loss
from transkg.training.negatives import NegativeSampler
from transkg.training.rng import Rng

DRAWN_AT_ONCE = 2**21


class Pairs(NamedTuple):
    """A batch. `replacements` is (..., negatives), and the others are (..., 1)."""

    heads: Tensor
    relations: Tensor
    tails: Tensor
    replacements: Tensor
    at_head: Tensor  # whether the head is the end that is replaced

    def positives(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.heads, self.relations, self.tails

    def negatives(self) -> tuple[Tensor, Tensor, Tensor]:
        others, at_head = self.replacements, self.at_head
        return others.where(at_head, self.heads), self.relations, self.tails.where(at_head, others)


class PairLoss(Loss):
    """A new loss of this kind defines only `loss`."""

    class Settings(SamplerSettings):
        defaults = {"optimiser": "adagrad", "epochs": 100, "check_every": 5}
        negatives: PositiveCount = 4

    settings: Settings

    @abstractmethod
    def loss(self, positive: Tensor, negative: Tensor, usable: Tensor) -> Tensor:
        """(...): from each triple's (..., 1) distance, and the (..., negatives) ones of its negatives.

        `usable`, of that shape too, is false for a negative that is a triple of train or only pads
        the batch. Those must add nothing, and a triple that has no other must have a loss of 0.
        """

    def __init__(self, scorer: Scorer, rng: Rng, compiled: bool) -> None:
        super().__init__(scorer, rng, compiled)
        self.sampler = NegativeSampler(self.model, self.settings, rng)
        # The last key gives every search a place to land.
        self.train_keys = self.model.ids(np.append(scorer.index.keys, np.iinfo(np.int64).max))
        self.head = scorer.head if isinstance(scorer.head, ProductHead) else None
        if self.head:
            tables = scorer.features[0].tables
            self.neighbours = self.model.ids(tables["relations"])
            self.confidences = torch.from_numpy(tables["confidences"]).to(self.model.device)

    def batches(self, sampler: BatchSampler, epoch: int) -> Iterable[Pairs]:
        self.sampler.start_epoch(epoch)
        shuffled, count = sampler.shuffled(), self.settings.negatives
        together = max(1, DRAWN_AT_ONCE // (sampler.batch_size * count))
        for some in zip(*(column.split(together) for column in shuffled), strict=True):
            heads, relations, tails, real = (column[..., None] for column in some)
            # One side for a whole group, since with reciprocal relations it chooses the matrices.
            at_head = self.sampler.sides(relations[:, :, :1] if self.model.grouped else relations)
            at_head = at_head.expand_as(heads).contiguous()
            shape = (*some[0].shape, count)
            others = self.sampler.replacements(heads, relations, tails, at_head, shape)
            # Padding is "replaced" by itself, which makes it a triple of train, and so unusable.
            others = others.where(real, heads.where(at_head, tails))
            yield from map(Pairs, heads, relations, tails, others, at_head, strict=True)

    def row_ids(self, batch: Pairs) -> dict[str, RowIds]:
        entities = {"head": batch.heads, "tail": batch.tails, "replacement": batch.replacements}
        own = {name: RowIds("entity", ids) for name, ids in entities.items()}
        return self.model.row_ids(self._directed(batch)) | own

    def __call__(self, batch: Pairs, rows: Rows) -> Tensor:
        return self.loss(*self.distances(batch, rows), ~self.in_train(*batch.negatives()))

    def distances(self, batch: Pairs, rows: Rows) -> tuple[Tensor, Tensor]:
        """Of the triples, and of their negatives."""
        head, tail, other = rows["head"], rows["tail"], rows["replacement"]
        relation, at_head = (
            self.model.prepare(rows, self._directed(batch)),
            batch.at_head[..., None],
        )
        positive = self.model.distance(head, relation, tail)
        negative = self.model.distance(
            other.where(at_head, head), relation, tail.where(at_head, other)
        )
        if self.head:
            return positive * self.omega(*batch.positives()), negative * self.omega(
                *batch.negatives()
            )
        return positive, negative

    def in_train(self, heads: Tensor, relations: Tensor, tails: Tensor) -> Tensor:
        """As `TripleIndex.contains`, but in tensors of fixed shapes, which can be compiled."""
        count = len(self.model.graph.entities)
        keys = (relations * count + heads) * count + tails
        return self.train_keys[torch.searchsorted(self.train_keys, keys)] == keys

    def omega(self, heads: Tensor, relations: Tensor, tails: Tensor) -> Tensor:
        assert self.head
        linked = self.in_train(heads[..., None], self.neighbours[relations], tails[..., None])
        return self.head.omega((self.confidences[relations] * linked).unbind(-1))

    def _directed(self, batch: Pairs) -> Tensor:
        sides = torch.where(batch.at_head, HEAD, TAIL)
        return self.per_group(self.model.directed(batch.relations, sides))

    def state(self) -> Weights:
        return {} if self.sampler.nearest is None else {"nearest": self.sampler.nearest}

    def restore(self, state: Weights) -> None:
        if state:
            self.sampler.nearest = state["nearest"].to(self.model.device, copy=True)
