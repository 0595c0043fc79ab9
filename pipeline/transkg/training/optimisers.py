"""Optimisers that touch only the rows of a batch, so a step costs the batch and not the table."""

import torch
from torch import Tensor

from transkg.graph.graph import HEAD, TAIL
from transkg.models.base import Rows, Weights
from transkg.models.embedding import Embedding, Place
from transkg.training.batches import Dealer


class SGD:
    """The papers' optimiser, on a loss that is summed over the batch."""

    def __init__(self, model: Embedding, lr: Tensor, dealer: Dealer) -> None:
        self.model, self.lr = model, lr
        self.squares: Weights = {}  # unlike Adagrad, it remembers nothing
        self.rates = {
            table: model.rate(table) / uses for table, uses in self._shared_uses(dealer).items()
        }

    def _shared_uses(self, dealer: Dealer) -> dict[str, Tensor]:
        """How often a batch is expected to use each relation or type row, but at least once.

        Such a row gets thousands of gradients in one step, and their sum would make it diverge.
        """
        model, totals = self.model, dict[str, Tensor]()
        facts = model.facts("train")
        for side in (HEAD, TAIL):
            for table, rows in model.places(model.directed(facts[:, 1], side)).values():
                weights = model.weights[table]
                counts = (
                    torch.bincount(rows.flatten(), minlength=len(weights)) * len(facts) / len(rows)
                )
                totals[table] = (
                    totals.get(table, 0) + counts.view(-1, *[1] * (weights.dim() - 1)) / 2
                )
        share = min(1, dealer.facts_per_batch / len(facts))
        most = 1 if model.settings.shared_rows == "sum" else None
        # In grouped batches even a rare relation brings a whole group of gradients at once.
        return {
            table: torch.maximum(share * total, total.clamp(max=dealer.width)).clamp(1, most)
            for table, total in totals.items()
        }

    def apply(self, places: dict[str, Place], gradients: Rows) -> None:
        for name, (table, ids) in places.items():
            ids, gradient = ids.flatten(), gradients[name].flatten(0, ids.dim() - 1)
            rate = self.lr * self.rates[table][ids] if table in self.rates else self.lr
            self.model.weights[table].index_add_(0, ids, -rate * gradient)


class Adagrad:
    def __init__(self, model: Embedding, lr: Tensor, dealer: Dealer) -> None:
        self.model, self.lr, tables = model, lr, model.learnt
        # The squares start above 0, or the first step would be a full `lr` however faint its cause.
        self.squares = {name: torch.full_like(table, 1e-2) for name, table in tables.items()}
        # For each row, one of the places where it stood in the batch that last used it.
        self.places = {name: t.new_zeros(len(t), dtype=torch.long) for name, t in tables.items()}

    def apply(self, places: dict[str, Place], gradients: Rows) -> None:
        """A row's gradients must be added up before they are squared."""
        for table, squares in self.squares.items():
            weights, lr = self.model.weights[table], self.lr * self.model.adagrad_rate(table)
            uses = {name: ids for name, (used, ids) in places.items() if used == table}
            if not uses:
                continue
            ids = torch.cat([each.flatten() for each in uses.values()])
            if whole := len(ids) >= len(weights):  # a pass over the table is then the cheaper
                sums = torch.zeros_like(weights)
            else:
                sums = weights.new_zeros(len(ids), *weights.shape[1:])
                self.places[table][ids] = torch.arange(len(ids), device=ids.device)
            for name, each in uses.items():
                rows = each.flatten() if whole else self.places[table][each.flatten()]
                sums.index_add_(0, rows, gradients[name].flatten(0, each.dim() - 1))
            if whole:
                squares += sums * sums
                weights -= lr * sums * squares.rsqrt()
            else:  # a repeated row has its whole sum in one place, and zeros in the others
                squares.index_add_(0, ids, sums * sums)
                weights.index_add_(0, ids, -lr * sums * squares.index_select(0, ids).rsqrt())


OPTIMISERS: dict[str, type[SGD | Adagrad]] = {"sgd": SGD, "adagrad": Adagrad}
