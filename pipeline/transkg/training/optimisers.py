"""Optimisers that touch only the rows of a batch, so a step costs the batch and not the table."""

import numpy as np
import torch
from torch import Tensor

from transkg.compiling.loops import in_parts
from transkg.graph.graph import HEAD, TAIL
from transkg.models.base.embedding import Embedding, RowIds, Rows
from transkg.models.base.model import Weights
from transkg.training import row_updates
from transkg.training.batches import BatchSampler

NUMBERS_PER_THREAD = 2**17  # for a thread to repay its start
UNSCALED = np.ones((1, 1), np.float32)


class SGD:
    """The papers' optimiser, on a loss that is summed over the batch."""

    def __init__(self, model: Embedding, lr: Tensor, sampler: BatchSampler) -> None:
        self.model, self.lr = model, lr
        self.squares: Weights = {}  # unlike Adagrad, it remembers nothing
        uses = self._shared_uses(sampler)
        self.scales = {table: self.lr_scale(model, table) / uses[table] for table in uses}
        for table, scales in self.scales.items():  # one for each row, or for each number
            if scales.numel() > len(scales):
                self.scales[table] = scales.expand_as(model.weights[table]).contiguous()

    @staticmethod
    def lr_scale(model: Embedding, table: str) -> Tensor | float:
        """A matrix is unbounded, and must learn slowly."""
        own = model.tables[table]
        return own.sgd_scale if own.sgd_scale is not None else 0.3 if own.is_matrix else 1.0

    def _shared_uses(self, sampler: BatchSampler) -> dict[str, Tensor]:
        """How often a batch is expected to use each relation or type row, but at least once.

        Such a row gets thousands of gradients in one step, and their sum would make it diverge.
        """
        model, totals = self.model, dict[str, Tensor]()
        relations = model.ids(model.graph.train[:, 1])
        for side in (HEAD, TAIL):
            for table, ids in model.row_ids(model.directed(relations, side)).values():
                weights = model.weights[table]
                counts = torch.bincount(ids.flatten(), minlength=len(weights))
                counts = (counts * len(relations) / len(ids)).to(weights)
                totals[table] = (
                    totals.get(table, 0) + counts.view(-1, *[1] * (weights.dim() - 1)) / 2
                )
        share = min(1, sampler.batch_size / len(relations))
        most = 1 if model.settings.shared_rows == "sum" else None
        # In grouped batches even a rare relation brings a whole group of gradients at once.
        return {
            table: torch.maximum(share * total, total.clamp(max=sampler.group_width)).clamp(1, most)
            for table, total in totals.items()
        }

    def apply(self, row_ids: dict[str, RowIds], gradients: Rows) -> None:
        for name, (table, ids) in row_ids.items():
            weights, rows = self.model.weights[table], gradients[name]
            if weights.is_cpu:
                scales = _array(self.scales[table]) if table in self.scales else UNSCALED
                row_updates.sgd(_array(weights), *_uses(ids, rows), self.lr.item(), scales)
            else:
                ids, rows = ids.flatten(), rows.flatten(0, ids.dim() - 1)
                rate = self.lr * self.scales[table][ids] if table in self.scales else self.lr
                weights.index_add_(0, ids, -rate * rows)


class Adagrad:
    def __init__(self, model: Embedding, lr: Tensor, sampler: BatchSampler) -> None:
        self.model, self.lr, tables = model, lr, model.learnt
        self.scales = {table: self.lr_scale(model, table) for table in tables}
        # The squares start above 0, or the first step would be a full `lr` however faint its cause.
        self.squares = {name: torch.full_like(table, 1e-2) for name, table in tables.items()}
        # For each row, one of the places where it stands in the batch.
        self.places = {
            name: table.new_full([len(table)], row_updates.NONE, dtype=torch.long)
            for name, table in tables.items()
        }

    @staticmethod
    def lr_scale(model: Embedding, table: str) -> float:
        """Adagrad would move each number of a matrix as far as each of a vector."""
        own = model.tables[table]
        usual = model.settings.dim**-0.5 if own.is_matrix else 1.0
        return usual if own.adagrad_scale is None else own.adagrad_scale

    def apply(self, row_ids: dict[str, RowIds], gradients: Rows) -> None:
        """A row's gradients must be added up before they are squared."""
        for table, squares in self.squares.items():
            weights, lr = self.model.weights[table], self.lr * self.scales[table]
            uses = {name: ids for name, (used, ids) in row_ids.items() if used == table}
            if not uses:
                continue
            ids = torch.cat([each.flatten() for each in uses.values()])
            parts = [gradients[name].flatten(0, each.dim() - 1) for name, each in uses.items()]
            rows, places = torch.cat(parts) if parts[1:] else parts[0], self.places[table]
            if weights.is_cpu:
                tables = _array(weights), _array(squares), places.numpy()
                threads = min(torch.get_num_threads(), 1 + rows.numel() // NUMBERS_PER_THREAD)
                in_parts(row_updates.adagrad, threads, *tables, *_uses(ids, rows), lr.item())
            else:  # a repeated row has its whole sum in one place, and zeros in the others
                places[ids] = torch.arange(len(ids), device=ids.device)
                sums = torch.zeros_like(rows).index_add_(0, places[ids], rows)
                squares.index_add_(0, ids, sums * sums)
                weights.index_add_(0, ids, -lr * sums * squares.index_select(0, ids).rsqrt())


def _array(table: Tensor) -> np.ndarray:
    """(rows, width): a view."""
    return table.numpy().reshape(table.shape[0], -1, copy=False)


def _uses(ids: Tensor, rows: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """(n,) and (n, width)"""
    return ids.numpy().ravel(), rows.contiguous().numpy().reshape(ids.numel(), -1)


OPTIMISERS: dict[str, type[SGD | Adagrad]] = {"sgd": SGD, "adagrad": Adagrad}
