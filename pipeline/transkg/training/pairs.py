"""Recipes that set each fact against negatives of its own, made by replacing one of its ends."""

from collections.abc import Iterable

import torch
from torch import Tensor

from transkg.graph.graph import HEAD, TAIL
from transkg.models.adjustments.neighbourhood import Neighbourhood
from transkg.models.base import Rows, Weights
from transkg.models.embedding import Embedding, Place
from transkg.training.recipe import Batch, Recipe
from transkg.training.samplers import Sampler

DRAWN_AT_ONCE = 2**21


class PairRecipe(Recipe):
    """A batch is heads, relations, tails, replacements, and whether each replaces the head."""

    def __init__(self, model: Embedding) -> None:
        super().__init__(model)
        self.sampler, self.known = Sampler(model, self.dice), model.train_index
        self.margin = self.number(self.settings.margin)
        self.neighbourhood = Neighbourhood.in_loss(model)

    def corrupted(self, epoch: int, negatives: tuple[int, ...]) -> Iterable[Batch]:
        """With several `negatives`, the replacements have a last dimension that the rest share."""
        self.sampler.start_epoch(epoch)
        deal = self.dealer.deal()
        together = max(1, DRAWN_AT_ONCE // (deal.heads[0].numel() * max(negatives, default=1)))
        for some in zip(*(column.split(together) for column in deal), strict=True):
            heads, relations, tails, real = (c[..., None] if negatives else c for c in some)
            shape = (*some[0].shape, *negatives)
            # One side for a whole group, since with `reverse` the side chooses the matrices.
            at_head = self.sampler.sides(relations[:, :, :1] if self.model.grouped else relations)
            at_head = at_head.expand_as(heads).contiguous()
            others = self.sampler.replacements(heads, relations, tails, at_head, shape)
            # A filler is "replaced" by itself, which makes it a known fact and so inert.
            others = others.where(real, heads.where(at_head, tails))
            yield from zip(heads, relations, tails, others, at_head, strict=True)

    def state(self) -> dict[str, Weights]:
        nearest = self.sampler.nearest
        return super().state() | {"near": {} if nearest is None else {"nearest": nearest}}

    def restore(self, state: dict[str, Weights]) -> None:
        super().restore(state)
        if state["near"]:
            self.sampler.nearest = state["near"]["nearest"].to(self.model.device, copy=True)

    def _relations(self, batch: Batch) -> Tensor:
        _, relations, _, _, at_head = batch
        return self.shared(self.model.directed(relations, torch.where(at_head, HEAD, TAIL)))

    def places(self, batch: Batch) -> dict[str, Place]:
        entities = {"head": batch[0], "tail": batch[2], "other": batch[3]}
        places = {name: Place("entity", ids) for name, ids in entities.items()}
        return self.model.places(self._relations(batch)) | places

    def distances(self, batch: Batch, rows: Rows) -> tuple[Tensor, Tensor]:
        """Of the facts, and of their negatives."""
        head, tail, other, at_head = rows["head"], rows["tail"], rows["other"], batch[4][..., None]
        relation = self.model.prepare(rows, self._relations(batch))
        true = self.model.formula(head, relation, tail)
        false = self.model.formula(other.where(at_head, head), relation, tail.where(at_head, other))
        if self.neighbourhood:
            true = true * self.neighbourhood.omega(self.known, *batch[:3])
            false = false * self.neighbourhood.omega(self.known, *negatives(batch))
        return true, false

    def usable(self, batch: Batch) -> Tensor:
        """A known fact is no negative."""
        return ~self.known.holds(*negatives(batch))


def negatives(batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    heads, relations, tails, others, at_head = batch
    return others.where(at_head, heads), relations, tails.where(at_head, others)
