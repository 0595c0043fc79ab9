"""The epochs of one run. With a validator it slows down and then stops when valid stalls."""

import math
from collections.abc import Callable
from typing import NamedTuple

from transkg.errors import InputError, NotFinite
from transkg.models.adjustments.neighbourhood import Neighbourhood
from transkg.models.base import Model, Weights
from transkg.models.embedding import Embedding
from transkg.progress import bar, notice
from transkg.training.adversarial import AdversarialRecipe
from transkg.training.checkpoint import Checkpoint, Snapshot
from transkg.training.margin import MarginRecipe
from transkg.training.recipe import Recipe
from transkg.training.softmax import SoftmaxRecipe
from transkg.training.validation import Validator

RECIPES: dict[str, Callable[[Embedding], Recipe]] = {
    "margin": MarginRecipe,
    "adversarial": AdversarialRecipe,
    "softmax": SoftmaxRecipe,
}
DIVERGED = 1e4  # a mean loss beyond the margin; untrained models start under 100


class Epoch(NamedTuple):
    epoch: int
    loss: float
    lr: float
    valid: float | None  # the `stop_on` figure, at epochs that are checked


Watcher = Callable[[Model, Epoch], None]  # called whenever a check is due; it may raise


class Descent:
    def __init__(self, model: Embedding, validator: Validator | None) -> None:
        self.model, self.settings, self.validator = model, model.settings, validator
        self.recipe = RECIPES[model.settings.recipe](model)
        self.history: list[Epoch] = []
        self.lr, self.best, self.stalls = model.settings.lr, -math.inf, 0
        self.best_weights: Weights = {}

    def run(self, watch: Watcher | None, checkpoint: Checkpoint | None) -> list[Epoch]:
        """Leave the model with the weights of its best check."""
        settings = self.settings
        if checkpoint:
            self._resume(checkpoint)
        with bar(settings.model, settings.epochs, " epochs", len(self.history)) as progress:
            while len(self.history) < settings.epochs and self.stalls < max(1, settings.patience):
                number = len(self.history) + 1
                try:
                    self.history.append(epoch := self._epoch(number))
                    if watch and self._is_checked(number):
                        watch(self.model, epoch)
                    if epoch.valid is not None:
                        progress.set_postfix({"valid": epoch.valid}, refresh=False)
                        self._respond(epoch.valid)
                    if checkpoint:
                        checkpoint.offer(self._snapshot)
                except NotFinite:
                    raise InputError(
                        f"{settings.model} diverged in epoch {number}; lower `lr` ({settings.lr})"
                    ) from None
                progress.update()
        self.model.weights |= self.best_weights
        return self.history

    def _is_checked(self, number: int) -> bool:
        return number % self.settings.check_every == 0 or number == self.settings.epochs

    def _epoch(self, number: int) -> Epoch:
        loss, valid = self.recipe.epoch(number - 1), None
        if not loss < DIVERGED + 2 * self.settings.margin:
            raise NotFinite
        if self._is_checked(number):
            self._check_weights()
            if self.validator:
                (valid,) = self.validator.scores([Neighbourhood.in_loss(self.model)])
        return Epoch(number, loss, self.lr, valid)

    def _check_weights(self) -> None:
        """They must be finite, and small enough for distances to be."""
        if not all(table.norm().square().isfinite() for table in self.model.learnt.values()):
            raise NotFinite

    def _respond(self, valid: float) -> None:
        self.stalls = 0 if valid > self.best + self.settings.min_gain else self.stalls + 1
        if valid > self.best:
            self.best = valid
            self.best_weights.clear()  # first, so that there are never two copies
            self.best_weights |= {name: table.clone() for name, table in self.model.weights.items()}
        if self.stalls:
            self.lr *= self.settings.lr_decay
            self.recipe.lr.fill_(self.lr)

    def _snapshot(self) -> Snapshot:
        self._check_weights()  # so that the last good checkpoint stays
        tables = self.recipe.state() | {"best": self.best_weights}
        return Snapshot(tables, [self.history, self.lr, self.best, self.stalls])

    def _resume(self, checkpoint: Checkpoint) -> None:
        if snapshot := checkpoint.read():
            history, self.lr, self.best, self.stalls = snapshot.notes
            self.history = [Epoch(*each) for each in history]
            self.best_weights = {
                name: table.to(self.model.device, copy=True)
                for name, table in snapshot.tables["best"].items()
            }
            self.recipe.restore(snapshot.tables)
            self.recipe.lr.fill_(self.lr)
            notice(f"Resuming after epoch {len(history):,}.")
