"""Losses that set each triple against negatives of its own, made by replacing one of its ends."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import NamedTuple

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
from transkg.training.train_set import TrainSet

DRAWN_AT_ONCE = 2**21


class Pairs(NamedTuple):
    """A batch. The tensors are (..., 1) unless they say otherwise."""

    heads: Tensor
    relations: Tensor
    tails: Tensor
    replacements: Tensor  # (..., negatives)
    at_head: Tensor  # whether the head is the end that is replaced
    usable: Tensor  # (..., negatives): false for a triple of train, and in a batch's padding
    omegas: Tensor  # (..., 1 + negatives), if the loss has TransRFT's ω: the triple's, and theirs


class PairLoss(Loss):
    """A new loss of this kind defines only `loss`."""

    class Settings(SamplerSettings):
        defaults = {"optimiser": "adagrad", "epochs": 100, "check_every": 5}
        negatives: PositiveCount = 4
        """For each triple; under softmax, for each batch."""

    settings: Settings
    treats_triples_alone = True

    @abstractmethod
    def loss(self, positive: Tensor, negative: Tensor, usable: Tensor) -> Tensor:
        """(...): from each triple's (..., 1) distance, and the (..., negatives) ones of its negatives.

        `usable`, of that shape too, is false for a negative that is a triple of train or only pads
        the batch. Those must add nothing, and a triple that has no other must have a loss of 0.
        """

    def __init__(self, scorer: Scorer, rng: Rng, compiled: bool) -> None:
        super().__init__(scorer, rng, compiled)
        self.sampler = NegativeSampler(self.model, self.settings, rng)
        self.train = TrainSet(self.model)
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
            negatives = others.where(at_head, heads), relations, tails.where(at_head, others)
            usable = real & ~self.train.contains(*negatives)
            omegas = self.model.weights["entity"].new_ones(*shape[:-1], 1)
            if self.head:
                omegas = torch.cat(
                    [self.omega(heads, relations, tails), self.omega(*negatives)], -1
                )
            columns = heads, relations, tails, others, at_head, usable, omegas
            yield from map(Pairs, *columns, strict=True)

    def row_ids(self, batch: Pairs) -> dict[str, RowIds]:
        entities = torch.cat([batch.heads, batch.tails, batch.replacements], -1)
        return self.model.row_ids(self.directed(batch)) | {"entities": RowIds("entity", entities)}

    def __call__(self, batch: Pairs, rows: Rows) -> Tensor:
        return self.loss(*self.distances(batch, rows), batch.usable)

    def distances(self, batch: Pairs, rows: Rows) -> tuple[Tensor, Tensor]:
        """Of the triples, and of their negatives."""
        head, tail, other = rows["entities"].split([1, 1, self.settings.negatives], -2)
        relation, at_head = (
            self.model.prepare(rows, self.directed(batch)),
            batch.at_head[..., None],
        )
        positive = self.model.distance(head, relation, tail)
        negative = self.model.distance(
            other.where(at_head, head), relation, tail.where(at_head, other)
        )
        if self.head:
            return positive * batch.omegas[..., :1], negative * batch.omegas[..., 1:]
        return positive, negative

    def omega(self, heads: Tensor, relations: Tensor, tails: Tensor) -> Tensor:
        assert self.head
        linked = self.train.contains(heads[..., None], self.neighbours[relations], tails[..., None])
        return self.head.omega((self.confidences[relations] * linked).unbind(-1))

    def directed(self, batch: Pairs) -> Tensor:
        """The ids by which to gather the relations' rows."""
        sides = torch.where(batch.at_head, HEAD, TAIL) if self.model.sided else TAIL
        return self.per_group(self.model.directed(batch.relations, sides))

    def state(self) -> Weights:
        return {} if self.sampler.nearest is None else {"nearest": self.sampler.nearest}

    def restore(self, state: Weights) -> None:
        if state:
            self.sampler.nearest = state["nearest"].to(self.model.device, copy=True)
