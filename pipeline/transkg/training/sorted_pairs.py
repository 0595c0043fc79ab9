"""A pair loss's gradients on a CPU, for a model with matrices.

A batch is sorted by the end that its negatives replace, and then by relation. So each relation is
prepared once, and the end that a triple shares with its negatives is transformed once.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from transkg.compiling.matrices import SortedMatrices, Stack
from transkg.graph.graph import HEAD, TAIL
from transkg.models.base.embedding import RowIds, Rows
from transkg.training.batches import chosen, with_loss
from transkg.training.loss import Loss
from transkg.training.pair_loss import PairLoss, Pairs


class OneSide(NamedTuple):
    """Triples whose negatives replace the same end, sorted by relation."""

    relations: Tensor  # (triples,): places among the batch's distinct relations
    anchors: Tensor  # (triples, 1): the end that stays
    candidates: Tensor  # (triples, 1 + negatives): the other end, and its replacements
    usable: Tensor  # as in `Pairs`, and so is the next
    omegas: Tensor


class SortedPairs:
    def __init__(self, loss: Loss) -> None:
        assert isinstance(loss, PairLoss)
        self.loss, self.model = loss, loss.model

    @torch.enable_grad()
    def gradients(self, batch: Pairs) -> tuple[Tensor, dict[str, RowIds], Rows]:
        """The batch's loss, the rows that it depends on, and their gradients."""
        relations, sides = self._sorted(batch)
        row_ids = self.model.row_ids(relations)
        rows = {name: each.requires_grad_() for name, each in self.model.gather(row_ids).items()}
        prepared, total = _with_stacks(self.model.prepare(dict(rows), relations)), torch.zeros(())
        for side, pairs in sides.items():
            pairs = self._with_gradient(pairs, side, prepared)
            if len(pairs.relations):
                entities = [each.requires_grad_() for each in self._entities(pairs)]
                total = total + self._losses(pairs, side, prepared, *entities).sum()
                for name, each in zip(("anchors", "candidates"), entities, strict=True):
                    row_ids[f"{side}.{name}"] = RowIds("entity", getattr(pairs, name))
                    rows[f"{side}.{name}"] = each
        if not total.requires_grad:
            return total, {}, {}
        found = torch.autograd.grad(total, [*rows.values()], materialize_grads=True)
        return total.detach(), row_ids, dict(zip(rows, found, strict=True))

    @torch.no_grad()
    def _with_gradient(self, pairs: OneSide, side: int, prepared: Rows) -> OneSide:
        """Under a loss that is zero for most triples, the others."""
        if not (self.loss.mostly_zero and len(pairs.relations)):
            return pairs
        return with_loss(pairs, self._losses(pairs, side, prepared, *self._entities(pairs)))

    def _sorted(self, batch: Pairs) -> tuple[Tensor, dict[int, OneSide]]:
        """The (relations, 1) distinct relations, and the triples of each side."""
        distinct, places = np.unique(self.loss.directed(batch).numpy(), return_inverse=True)
        places = np.broadcast_to(places, batch.relations.shape).flatten()
        heads, _, tails, others, at_head, usable, omegas = (each.flatten(0, -2) for each in batch)
        candidates = torch.cat([heads.where(at_head, tails), others], 1)
        pairs = OneSide(
            torch.from_numpy(places), tails.where(at_head, heads), candidates, usable, omegas
        )
        order = places.argsort(stable=True)
        at_heads = at_head.numpy().ravel()[order]
        sides = {HEAD: chosen(pairs, order[at_heads]), TAIL: chosen(pairs, order[~at_heads])}
        return torch.from_numpy(distinct)[:, None], sides

    def _entities(self, pairs: OneSide) -> tuple[Tensor, Tensor]:
        return self.model.rows("entity", pairs.anchors), self.model.rows("entity", pairs.candidates)

    def _losses(
        self, pairs: OneSide, side: int, prepared: Rows, anchors: Tensor, candidates: Tensor
    ) -> Tensor:
        head, tail = (candidates, anchors) if side == HEAD else (anchors, candidates)
        relation = {name: _of_triples(each, pairs.relations) for name, each in prepared.items()}
        distances = self.model.distance(head, relation, tail) * pairs.omegas
        return self.loss.loss(distances[:, :1], distances[:, 1:], pairs.usable)


def can_sort(loss: Loss) -> bool:
    """Not if the loss defines more than `loss`, if the formula needs a matrix as a tensor, or if
    `prepare` gives something that is no row of a relation."""
    model = loss.model
    has_matrices = any(table.is_matrix for table in model.tables.values())
    kept = ("__call__", "distances", "row_ids")
    is_plain = all(getattr(type(loss), name, None) is getattr(PairLoss, name) for name in kept)
    if not (has_matrices and is_plain and model.device.type == "cpu"):
        return False
    ids = torch.zeros(1, 1, dtype=torch.long)
    try:
        rows = model.relation_rows(ids, TAIL)
        relation = {name: _of_triples(x, ids[0]) for name, x in _with_stacks(rows).items()}
        model.distance(model.rows("entity", ids), relation, model.rows("entity", ids.repeat(1, 2)))
    except Exception:  # a fault of the formula's own is raised again by the plain step
        return False
    return all(each.shape[:2] == ids.shape for each in rows.values())


def _with_stacks(prepared: Rows) -> Rows:
    """Each row is (relations or 1, 1, ...). Those with two more dimensions are matrices."""
    return {name: Stack(x.squeeze(1)) if x.dim() == 4 else x for name, x in prepared.items()}


def _of_triples(row: Tensor | Stack, relations: Tensor) -> Tensor | SortedMatrices:
    if isinstance(row, Tensor):
        return row.index_select(0, relations) if len(row) > 1 else row
    starts = relations.numpy().searchsorted(np.arange(len(row.array) + 1))
    starts[-1] = len(relations)  # or a shared matrix would serve only the first relation
    return SortedMatrices(row, starts)
