"""Negative sampling: which end of a triple to replace, and by what."""

import numpy as np
import torch
from torch import Tensor

from transkg.compiling.torch_private import products
from transkg.graph.graph import HEAD, TAIL
from transkg.graph.statistics import fan_out
from transkg.graph.types import SlotTypes, slot_types
from transkg.models.base.algebra import dot
from transkg.models.base.embedding import Embedding
from transkg.settings.negatives import SamplerSettings
from transkg.training.rng import Rng


class NegativeSampler:
    def __init__(self, model: Embedding, settings: SamplerSettings, rng: Rng) -> None:
        self.model, self.settings, self.rng = model, settings, rng
        self.head_probabilities: Tensor | None = None  # (relations,)
        if settings.sampler.endswith("bernoulli"):
            tph, hpt = fan_out(model.graph)
            self.head_probabilities = torch.from_numpy(tph / (tph + hpt)).float().to(model.device)
        self.constraint: SoftTypeConstraint | None = None
        if settings.sampler.startswith("typed"):
            types = slot_types(model.graph, settings.slot_types)
            self.constraint = SoftTypeConstraint(types, self._rho(types), rng)
        self.nearest: Tensor | None = None  # (entities, near_count)

    def _rho(self, types: SlotTypes) -> Tensor:
        """(types,): the probability of drawing a member. TKRL weighs one as k + 1 other entities."""
        count, entities = types.members.shape
        if self.settings.sampler != "typed_by_size":
            return torch.full((count,), self.settings.rho)
        members, k = torch.from_numpy(np.diff(types.members.indptr)), self.settings.type_boost
        return (k + 1) * members / (entities + k * members)

    def start_epoch(self, epoch: int) -> None:
        """Epochs count from 0. Random vectors have no meaningful neighbours, so `near` starts late."""
        if self.settings.near and epoch and epoch % self.settings.near_every == 0:
            vectors = self.model.exported(self.model.weights["entity"])
            self.nearest = nearest(vectors, self.settings.near_count)

    def sides(self, relations: Tensor) -> Tensor:
        """For each, whether the head is the end to replace."""
        by_relation = self.head_probabilities
        return self.rng.bernoulli(
            0.5 if by_relation is None else by_relation[relations], relations.shape
        )

    def replacements(
        self,
        heads: Tensor,
        relations: Tensor,
        tails: Tensor,
        at_head: Tensor,
        shape: tuple[int, ...],
    ) -> Tensor:
        """Entities of that shape, to which the other arguments broadcast."""
        rng = self.rng
        if self.constraint:
            others = self.constraint.draw(relations.expand(shape), torch.where(at_head, HEAD, TAIL))
        else:
            others = rng.integers(len(self.model.graph.entities), shape)
        if self.nearest is not None:
            replaced = torch.where(at_head, heads, tails)
            similar = self.nearest[replaced, rng.integers(self.nearest.shape[1], shape)]
            others = torch.where(rng.bernoulli(self.settings.near, shape), similar, others)
        return others


class SoftTypeConstraint:
    """TransET's rule: a member of the slot's type with probability rho, otherwise a non-member.

    A side that is too small would be drawn over and over, so all entities stand in for it: for the
    members if there is no other, and for the non-members if they are the minority.
    """

    def __init__(self, types: SlotTypes, rho: Tensor, rng: Rng) -> None:
        self.rho, self.rng, self.entities = rho.to(rng.device), rng, types.members.shape[1]
        starts, members = types.members.indptr.astype(np.int64), types.members.indices
        sizes = np.diff(starts)
        owners = np.repeat(np.arange(len(sizes)), sizes)
        # How many non-members precede each member. Searching these finds the k-th non-member
        # without a table of types × entities.
        gaps = owners * self.entities + members - (np.arange(len(members)) - starts[owners])

        def tensor(values: np.ndarray) -> Tensor:
            return torch.from_numpy(values).long().to(rng.device)

        self.slots, self.starts, self.sizes = tensor(types.slots), tensor(starts), tensor(sizes)
        self.members, self.gaps = tensor(np.append(members, 0)), tensor(gaps)

    def draw(self, relations: Tensor, sides: Tensor) -> Tensor:
        types = self.slots.take(2 * relations + sides)
        starts, sizes = self.starts.take(types), self.sizes.take(types)
        wants_member = self.rng.bernoulli(self.rho.take(types), types.shape)
        inside = wants_member & (sizes > 1)
        outside = ~wants_member & (2 * sizes <= self.entities)

        choices = torch.where(inside, sizes, self.entities - outside * sizes)
        picks = self.rng.integers(choices, types.shape)
        skipped = torch.searchsorted(self.gaps, types * self.entities + picks, right=True) - starts
        return torch.where(
            inside, self.members.take(starts + inside * picks), picks + outside * skipped
        )


def nearest(vectors: Tensor, count: int) -> Tensor:
    """(entities, count): each entity's nearest others by Euclidean distance."""
    count = min(count, len(vectors) - 1)
    half_squares = dot(vectors, vectors).T / 2
    size = max(1, 2**22 // len(vectors))
    found = []
    for start in range(0, len(vectors), size):
        closeness = products(vectors[start : start + size], vectors).sub_(half_squares)
        closeness.diagonal(start).fill_(-torch.inf)
        found.append(closeness.topk(count).indices)
    return torch.cat(found)
