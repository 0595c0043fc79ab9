"""One gradient step on the rows that a batch touches, so a step costs the batch and not the table."""

from collections.abc import Callable

import torch
from torch import Tensor

from transkg.models.embedding import Embedding, Place, Rows


class SGD:
    """The papers' optimiser, on a loss that is summed over the batch."""

    def __init__(self, model: Embedding) -> None:
        self.model = model
        # A tensor, so that compiled code and CUDA graphs follow a change.
        self.lr = torch.tensor(model.settings.lr, device=model.device)
        self.rates = {
            table: model.rate(table) / uses for table, uses in self._shared_uses().items()
        }

    def _shared_uses(self) -> dict[str, Tensor]:
        """How often a batch is expected to use each relation or type row, but at least once.

        Such a row gets thousands of gradients in one step, and their sum would make it diverge.
        """
        relations = self.model.facts("train")[:, 1]
        share = min(1, self.model.settings.batch_size / len(relations))
        uses: dict[str, Tensor] = {}
        for table, rows in self.model.places(relations).values():
            counts = torch.bincount(rows, minlength=len(self.model.weights[table]))
            uses[table] = uses.get(table, 0) + share * counts[:, None]
        if self.model.settings.shared_rows == "sum":
            return {table: torch.ones_like(counts) for table, counts in uses.items()}
        return {table: counts.clamp(min=1) for table, counts in uses.items()}

    def step(self, places: dict[str, Place], losses: Callable[[Rows], Tensor]) -> Tensor:
        """Lower the sum of `losses`, a function of the rows at `places`, and return them."""
        values, backward = torch.func.vjp(losses, self.model.gather(places))
        (gradients,) = backward(torch.ones_like(values))
        for name, (table, ids) in places.items():
            rate = self.lr * self.rates[table][ids] if table in self.rates else self.lr
            self.model.weights[table].index_add_(0, ids, -rate * gradients[name])
        return values
