"""The epochs of one run. With a validator, it slows down and then stops when valid stops rising."""

import math
from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor

from transkg.errors import NotFinite, TrainingFailed
from transkg.models.base.model import Weights
from transkg.progress import bar, notice
from transkg.scoring.scorer import Scorer
from transkg.training.checkpoint import Checkpoint, Snapshot
from transkg.training.step import TrainStep
from transkg.training.validation import Validator

DIVERGED = 1e4  # a mean loss beyond the margin; untrained models start under 100
COLLAPSED = 0.05  # of the entities' spread at the start


class Epoch(NamedTuple):
    epoch: int
    loss: float
    lr: float
    valid: float | None  # the `stop_on` figure, at the epochs that are validated


Callback = Callable[[Scorer, Epoch], None]  # called every `check_every` epochs; it may raise


class Trainer:
    def __init__(self, scorer: Scorer, validator: Validator | None) -> None:
        self.model, self.settings = scorer.model, scorer.model.settings
        self.step, self.validator = TrainStep(scorer), validator
        averaged = self.model.learnt if self.settings.averaging else {}
        self.averages = {name: table.clone() for name, table in averaged.items()}
        # What valid and the callback see, and what the run ends with.
        self.scorer = scorer.with_model(self.model.but(weights=self.model.weights | self.averages))
        self.first_spread = _spread(self.model.weights["entity"])
        self.history: list[Epoch] = []
        self.lr, self.best, self.checks_without_gain = self.settings.lr, -math.inf, 0
        self.best_weights: Weights = {}

    def run(self, callback: Callback | None, checkpoint: Checkpoint | None) -> list[Epoch]:
        """Leave the model with the weights that did best on valid."""
        settings, patience = self.settings, max(1, self.settings.patience)
        if checkpoint:
            self._resume(checkpoint)
        with bar(settings.model, settings.epochs, " epochs", len(self.history)) as progress:
            while len(self.history) < settings.epochs and self.checks_without_gain < patience:
                number = len(self.history) + 1
                try:
                    self.history.append(epoch := self._epoch(number))
                    if callback and self._is_checked(number):
                        callback(self.scorer, epoch)
                    if epoch.valid is not None:
                        progress.set_postfix({"valid": epoch.valid}, refresh=False)
                        self._respond(epoch.valid)
                    if checkpoint:
                        checkpoint.offer(self._snapshot)
                except NotFinite:
                    raise TrainingFailed(
                        f"{settings.model} diverged in epoch {number}; lower `lr` ({settings.lr})"
                    ) from None
                progress.update()
        self.model.weights |= self.averages | self.best_weights
        self._refuse_collapse()
        return self.history

    def _is_checked(self, number: int) -> bool:
        return number % self.settings.check_every == 0 or number == self.settings.epochs

    def _epoch(self, number: int) -> Epoch:
        loss, valid = self.step.epoch(number - 1), None
        if not loss < DIVERGED + 2 * getattr(self.settings, "margin", 0):
            raise NotFinite
        # The first epochs improve too fast to be averaged over many.
        share = max(1 - self.settings.averaging, 4 / (number + 3))
        for name, average in self.averages.items():
            average.lerp_(self.model.weights[name], share)
        if self._is_checked(number):
            self._check_weights()
            if self.validator:
                (valid,) = self.validator.figures([self.scorer])
        return Epoch(number, loss, self.lr, valid)

    def _check_weights(self) -> None:
        """They must be finite, and small enough for distances to be."""
        if not all(table.norm().square().isfinite() for table in self.model.learnt.values()):
            raise NotFinite

    def _refuse_collapse(self) -> None:
        """A penalty that outweighs the loss shrinks all vectors to one point, and every score ties."""
        if _spread(self.model.weights["entity"]) < COLLAPSED * self.first_spread:
            cause = "n3" if getattr(self.settings, "n3", 0) else "lr"
            raise TrainingFailed(
                f"{self.settings.model} collapsed: all entities ended with nearly the same vector; "
                f"lower `{cause}` ({getattr(self.settings, cause)})"
            )

    def _respond(self, valid: float) -> None:
        gained = valid > self.best + self.settings.min_gain
        self.checks_without_gain = 0 if gained else self.checks_without_gain + 1
        if valid > self.best:
            self.best = valid
            self.best_weights.clear()  # first, so that there are never two copies
            self.best_weights |= {k: v.clone() for k, v in self.scorer.model.learnt.items()}
        if not gained:
            self.lr *= self.settings.lr_decay
            self.step.lr.fill_(self.lr)

    def _snapshot(self) -> Snapshot:
        self._check_weights()  # so that the last good checkpoint stays
        tables = self.step.state() | {"best": self.best_weights, "averages": self.averages}
        return Snapshot(tables, [self.history, self.lr, self.best, self.checks_without_gain])

    def _resume(self, checkpoint: Checkpoint) -> None:
        if snapshot := checkpoint.read():
            history, self.lr, self.best, self.checks_without_gain = snapshot.notes
            self.history = [Epoch(*each) for each in history]
            self.best_weights = {
                name: table.to(self.model.device, copy=True)
                for name, table in snapshot.tables["best"].items()
            }
            for name, average in self.averages.items():
                average.copy_(snapshot.tables["averages"][name])
            self.step.restore(snapshot.tables)
            self.step.lr.fill_(self.lr)
            notice(f"Resuming after epoch {len(history):,}.")


def _spread(vectors: Tensor) -> float:
    """The mean distance of the rows from their centre, on a sample."""
    sample = vectors[:: len(vectors) // 1000 + 1]
    return float((sample - sample.mean(0)).norm(dim=1).mean())
