"""Negatives that a whole batch shares, each weighted by how many entities it stands for.

They are a window of the shuffled entities. In an index under that order, a query's known answers
among them are one short run, so no pair has to be looked up.
"""

from collections.abc import Iterator
from functools import partial
from itertools import cycle
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from transkg.devices import sent
from transkg.graph.graph import HEAD, TAIL
from transkg.graph.types import SlotTypes
from transkg.models.base.embedding import Embedding
from transkg.training.batches import Batches
from transkg.training.rng import Rng


class SharedNegatives(NamedTuple):
    """A batch. The first four are as in `Batches`."""

    heads: Tensor
    relations: Tensor
    tails: Tensor
    real: Tensor
    negatives: Tensor  # (negatives,)
    weights: Tensor  # (triples, 2 sides, negatives): 0 where a negative is an answer in train
    shares: Tensor  # (triples, 2 sides): by which all of a query's weights are multiplied


class TypeWeights:
    """TransET's soft type constraint, for negatives that are drawn uniformly: a member of the slot's
    type weighs 2 rho, and any other entity 2 (1 − rho).

    To give a small type the share rho of all the weight would teach the model to rank it low.
    """

    def __init__(self, types: SlotTypes, rho: float) -> None:
        self.slots, self.types_of = types.slots, types.members.T.tocsr()
        sizes, entities = np.diff(types.members.indptr), types.members.shape[1]
        tells_apart = (sizes > 1) & (sizes < entities)
        self.member, self.other = (np.where(tells_apart, 2 * each, 1) for each in (rho, 1 - rho))

    def __call__(
        self, relations: np.ndarray, negatives: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A table of (types, negatives) weights, and the (triples × 2 sides,) rows of it to use."""
        used, rows = np.unique(self.slots[relations], return_inverse=True)
        is_member = self.types_of[negatives][:, used].toarray().T
        return np.where(is_member, self.member[used, None], self.other[used, None]), rows.ravel()


class SharedSampler:
    """With no `weight` given, the loss is about that of a softmax over all entities: the negatives
    stand for all, and a query's answers share the probability that is left to them. Without that
    sharing, a query with many answers has them learnt by heart."""

    def __init__(
        self,
        model: Embedding,
        rng: Rng,
        count: int,
        weight: float | None,
        by_type: TypeWeights | None,
    ) -> None:
        self.model, self.index, self.rng, self.by_type = model, model.index, rng, by_type
        self.width, self.is_automatic = min(count, self.index.entities), weight is None
        self.weight = weight or self.index.entities / self.width

    def epoch(self, batches: Batches) -> Iterator[SharedNegatives]:
        count, width = self.index.entities, self.width
        ids = partial(sent, device=self.model.device)
        entities = self.rng.permutation(count).cpu().numpy()
        known = self.index.with_answers_as(entities.argsort())
        starts = cycle(min(start, count - width) for start in range(0, count, width))
        by_batch = np.stack([column.flatten(1).cpu().numpy() for column in batches[:3]], -1)
        for triples, heads, relations, tails, real in zip(by_batch, *batches, strict=True):
            window = range(start := next(starts), start + width)
            negatives = entities[start : window.stop]
            queries = known.queries(triples.repeat(2, 0), np.tile([HEAD, TAIL], len(triples)))
            weights = self._weights(triples[:, 1], negatives)
            rows, columns = known.answers(queries, window)
            weights.view(-1).index_fill_(0, ids(rows * width + columns), 0)
            counts = (
                self.index.answer_counts(queries)
                if self.is_automatic
                else np.ones(2 * len(triples))
            )
            shares = ids((self.weight / counts).astype(np.float32)).view(-1, 2)
            yield SharedNegatives(heads, relations, tails, real, ids(negatives), weights, shares)

    def _weights(self, relations: np.ndarray, negatives: np.ndarray) -> Tensor:
        shape, device = (len(relations), 2, len(negatives)), self.model.device
        if self.by_type is None:
            return torch.ones(shape, dtype=torch.float32, device=device)
        table, rows = self.by_type(relations, negatives)
        weights = sent(np.ascontiguousarray(table, np.float32), device)
        return weights.index_select(0, sent(rows, device)).view(shape)
