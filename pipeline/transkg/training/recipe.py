"""What the training recipes share: the step, the epoch, and when to compile."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import ClassVar

import torch
from torch import Tensor

from transkg.compiling import SERIAL, Compiled, worthwhile
from transkg.models.base import Rows, Weights
from transkg.models.embedding import Embedding, Place
from transkg.training.batches import Dealer
from transkg.training.dice import Dice
from transkg.training.optimisers import OPTIMISERS
from transkg.training.replay import Replayed

Batch = tuple[Tensor, ...]

LARGEST_BATCH = 4800  # of the recipes' defaults


class Recipe(ABC):
    """A recipe says what its batches are, which rows a batch needs, and their loss."""

    compile_above: ClassVar[float]  # facts × epochs × dim, at which compiling repays its wait

    usual_batch: ClassVar[int] = 2048

    def __init__(self, model: Embedding) -> None:
        self.model, self.settings, settings = model, model.settings, model.settings
        self.dice = Dice(settings.seed, model.device)
        facts = model.facts("train")
        # On a small graph, full-size batches would leave an epoch too few steps to learn in.
        batch_size = settings.batch_size or min(self.usual_batch, max(256, len(facts) // 16))
        self.dealer = Dealer(facts, batch_size, model.grouped, self.dice)
        self.lr = self.number(settings.lr)
        self.optimiser = OPTIMISERS[settings.optimiser](model, self.lr, self.dealer)
        self.descend: Callable[[dict[str, Place], Rows], None] = self.optimiser.apply
        # Added up once an epoch: a sum within the step would compile anew for long batches.
        self.totals = torch.zeros(self.dealer.facts_per_batch, device=model.device)

        large = len(facts) * settings.epochs * settings.dim > self.compile_above
        self.compiled = worthwhile(settings.compile, large)
        self._gradients = Compiled(self.gradients, {}) if self.compiled else self.gradients
        self._apply = Compiled(self.apply, SERIAL) if self.compiled else self.apply
        self.step: Callable[[Batch], None] = self.whole_step
        if model.device.type == "cuda":
            self.step = Replayed(self.whole_step)

    def number(self, value: float) -> Tensor:
        """A setting as a tensor, so that its value is no part of the compiled code."""
        return torch.tensor(value, device=self.model.device)

    @abstractmethod
    def batches(self, epoch: int) -> Iterable[Batch]: ...

    @abstractmethod
    def places(self, batch: Batch) -> dict[str, Place]: ...

    @abstractmethod
    def losses(self, batch: Batch, rows: Rows) -> Tensor:
        """One per fact."""

    def shared(self, relations: Tensor) -> Tensor:
        """The relation ids to gather by: one per group, for a model with matrices."""
        return relations[:, :1] if self.model.grouped else relations

    def gradients(self, batch: Batch) -> tuple[Tensor, Rows]:
        rows = self.model.gather(self.places(batch))
        losses, backward = torch.func.vjp(lambda rows: self.losses(batch, rows), rows)[:2]
        return losses.flatten(), backward(torch.ones_like(losses))[0]

    def apply(self, batch: Batch, losses: Tensor, gradients: Rows) -> None:
        self.descend(self.places(batch), gradients)
        self.totals[: len(losses)] += losses

    def whole_step(self, batch: Batch) -> None:
        self._apply(batch, *self._gradients(batch))

    def epoch(self, number: int) -> float:
        """Train on every fact once, and return the mean loss. Epochs count from 0."""
        self.totals.zero_()
        for batch in self.batches(number):
            self.step(batch)
        self.constrain()
        return float(self.totals.sum()) / len(self.model.graph.train)

    def state(self) -> dict[str, Weights]:
        """All that one epoch hands to the next."""
        dice = {"dice": self.dice.generator.get_state()}
        return {"weights": self.model.weights, "squares": self.optimiser.squares, "sampling": dice}

    def restore(self, state: dict[str, Weights]) -> None:
        for group in ("weights", "squares"):
            for name, table in self.state()[group].items():
                table.copy_(state[group][name])
        self.dice.generator.set_state(state["sampling"]["dice"].clone())

    def constrain(self) -> None:
        for table, limit in self.model.limits().items():
            self.model.weights[table].copy_(limit(self.model.weights[table]))
