"""The training step: gather a batch's rows, differentiate the loss, and write those rows back."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from transkg.compiling import FUSED, SERIAL, Compiled, any_length, worthwhile
from transkg.models.base.algebra import into_ball
from transkg.models.base.embedding import Rows
from transkg.models.base.model import Weights
from transkg.scoring.scorer import Scorer
from transkg.settings.parts import part_class
from transkg.training.batches import BatchSampler
from transkg.training.cuda_graph import CudaGraphStep
from transkg.training.loss import Batch, Loss
from transkg.training.optimisers import OPTIMISERS
from transkg.training.rng import Rng


class TrainStep:
    """Trains a scorer's model in place, on the graph's train.

    With `new_triples`, it trains on those instead. With `first_new`, it moves only the entities from
    that one on.
    """

    def __init__(
        self, scorer: Scorer, new_triples: np.ndarray | None = None, first_new: int = 0
    ) -> None:
        settings, train = scorer.model.settings, scorer.graph.train
        loss_class, self.rng = (
            part_class("recipe", settings.recipe),
            Rng(settings.seed, scorer.model.device),
        )
        large = len(train) * settings.epochs * settings.dim > loss_class.compile_above
        self.compiled = new_triples is None and worthwhile(settings.compile, large)
        self.loss: Loss = loss_class(scorer, self.rng, self.compiled)
        self.model, self.first_new, model = self.loss.model, first_new, self.loss.model

        triples = model.ids(train if new_triples is None else new_triples)
        self.triples, batch_size = len(triples), min(self.loss.batch_size(model), len(triples))
        self.sampler = BatchSampler(triples, batch_size, model.grouped, self.rng)
        self.lr = self.loss.number(settings.lr)
        self.optimiser = OPTIMISERS[settings.optimiser](model, self.lr, self.sampler)
        # Added up once an epoch: a sum within the step would compile anew for long batches.
        self.totals = self.lr.new_zeros(self.sampler.batch_size)

        def compiled(function: Callable, options: dict) -> Callable:
            return Compiled(function, options) if self.compiled else function

        self.take: Callable[[Batch], None] = self.on_whole_batch
        self._gradients, self._apply = compiled(self.gradients, {}), compiled(self.apply, SERIAL)
        if model.device.type == "cuda":
            self.take = CudaGraphStep(self.on_whole_batch)
        elif self.loss.may_have_gradient and not model.grouped:
            self.take = self.on_triples_with_gradient
            self._screen, self._update = (
                compiled(self.screen, FUSED),
                compiled(self.update, FUSED | SERIAL),
            )

    def epoch(self, number: int) -> float:
        """Train on every triple once, and return the mean loss. Epochs count from 0."""
        self.totals.zero_()
        for batch in self.loss.batches(self.sampler, number):
            self.take(batch)
        self.constrain()
        return float(self.totals.sum()) / self.triples

    def gradients(self, batch: Batch) -> tuple[Tensor, Rows]:
        """Each triple's loss, and the gradient of their sum for each gathered row."""
        rows = self.model.gather(self.loss.row_ids(batch))
        losses, backward = torch.func.vjp(lambda rows: self.loss(batch, rows), rows)[:2]
        return losses.flatten(), backward(torch.ones_like(losses))[0]

    def apply(self, batch: Batch, losses: Tensor, gradients: Rows) -> None:
        row_ids = self.loss.row_ids(batch)
        if self.first_new:
            row_ids = {name: each for name, each in row_ids.items() if each.table == "entity"}
            gradients = {
                name: gradients[name] * (ids >= self.first_new)[..., None]
                for name, (_, ids) in row_ids.items()
            }
        self.optimiser.apply(row_ids, gradients)
        self.totals[: len(losses)] += losses

    def on_whole_batch(self, batch: Batch) -> None:
        self._apply(batch, *self._gradients(batch))

    def on_triples_with_gradient(self, batch: Batch) -> None:
        """The same step, where it is cheaper to find those triples first."""
        chosen = self._screen(batch).nonzero().squeeze(1)
        columns = [column.index_select(0, chosen) for column in batch]
        if self.compiled and len(chosen) > 1:  # a shorter batch would recompile
            self._update(type(batch)(*map(any_length, columns)))
        elif len(chosen):
            self.update(type(batch)(*columns))

    def screen(self, batch: Batch) -> Tensor:
        return self.loss.may_have_gradient(batch, self.model.gather(self.loss.row_ids(batch)))

    def update(self, batch: Batch) -> None:
        self.apply(batch, *self.gradients(batch))

    def constrain(self) -> None:
        for name, table in self.model.tables.items():
            weights = self.model.weights[name]
            if name == "entity" and self.loss.constrains_entities:
                for rows in weights[self.first_new :].split(2**16):  # never a copy of the whole
                    rows.copy_((table.constraint or into_ball)(rows))
            elif name != "entity" and table.constraint and not self.first_new:
                weights.copy_(table.constraint(weights))

    def state(self) -> dict[str, Weights]:
        """All that one epoch hands to the next."""
        return {
            "weights": self.model.learnt,
            "squares": self.optimiser.squares,
            "loss": self.loss.state(),
            "rng": {"state": self.rng.generator.get_state()},
        }

    def restore(self, state: dict[str, Weights]) -> None:
        for group in ("weights", "squares"):
            for name, table in self.state()[group].items():
                table.copy_(state[group][name])
        self.loss.restore(state["loss"])
        self.rng.generator.set_state(state["rng"]["state"].clone())
