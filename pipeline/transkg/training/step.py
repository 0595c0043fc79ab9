"""The training step: gather a batch's rows, differentiate the loss, and write those rows back."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from transkg.compiling import worthwhile
from transkg.compiling.fused import Gathered
from transkg.compiling.inductor import Compiled
from transkg.models.base.algebra import into_ball
from transkg.models.base.embedding import Embedding, RowIds, Rows
from transkg.models.base.model import Weights
from transkg.scoring.scorer import Scorer
from transkg.settings.parts import part_class
from transkg.training.batches import Batch, BatchSampler, with_loss
from transkg.training.cuda_graph import CudaGraphStep
from transkg.training.loss import Loss
from transkg.training.optimisers import OPTIMISERS
from transkg.training.rng import Rng
from transkg.training.sorted_pairs import SortedPairs, can_sort

FUSE_ABOVE = 1e7  # triples × epochs × dim, at which fusing or sorting repays its wait
SCREEN_FROM = 512  # triples in a fused batch; with fewer, a second pass costs more than it saves


class TrainStep:
    """Trains a scorer's model in place, on the graph's train.

    With `new_triples`, it trains on those instead. With `first_new`, it moves only the entities from
    that one on.
    """

    def __init__(
        self, scorer: Scorer, new_triples: np.ndarray | None = None, first_new: int = 0
    ) -> None:
        settings, train = scorer.model.settings, scorer.graph.train
        assert isinstance(scorer.model, Embedding)
        loss_class = part_class("recipe", settings.recipe)
        least = FUSE_ABOVE if loss_class.can_fuse(scorer.model) else loss_class.compile_above
        size = len(train) * settings.epochs * settings.dim
        self.rng = Rng(settings.seed, scorer.model.device)
        compiled = new_triples is None and worthwhile(settings.compile, size > least)
        worth_sorting = new_triples is None and worthwhile(settings.compile, size > FUSE_ABOVE)
        self.loss: Loss = loss_class(scorer, self.rng, compiled)
        self.model, self.first_new, model = self.loss.model, first_new, self.loss.model

        triples = model.ids(train if new_triples is None else new_triples)
        self.triples, batch_size = len(triples), min(self.loss.batch_size(model), len(triples))
        self.sampler = BatchSampler(triples, batch_size, model.grouped, self.rng)
        self.lr = self.loss.number(settings.lr)
        self.optimiser = OPTIMISERS[settings.optimiser](model, self.lr, self.sampler)
        self.totals = self.lr.new_zeros(self.sampler.batch_size)  # of each place in a batch

        self.fuses = self.loss.fuses and self.loss.treats_triples_alone
        self._losses: Callable[[Batch, Rows], Tensor] = self.loss
        self._gradients: Callable[[Batch, Rows], tuple[Tensor, Rows]] = self.gradients
        self.take = self._quickest(compiled, worth_sorting)

    def _quickest(self, compiled: bool, worth_sorting: bool) -> Callable[[Batch], None]:
        """Compile what repays it, and return the quickest way to take a step."""
        if worth_sorting and can_sort(self.loss):
            return partial(self.on_sorted_pairs, SortedPairs(self.loss))
        loss, on_gpu = self.loss, self.model.device.type == "cuda"
        screens = loss.mostly_zero and not (on_gpu or self.model.grouped)
        if self.fuses:
            self._losses, self._gradients = loss.fused(loss), loss.fused(self.gradients)
            screens &= self.sampler.batch_size >= SCREEN_FROM
        elif compiled and not (loss.fuses or screens):
            self._gradients = Compiled(self.gradients)
        if on_gpu:
            return CudaGraphStep(self.on_whole_batch)
        return self.on_triples_with_gradient if screens else self.on_whole_batch

    def epoch(self, number: int) -> float:
        """Train on every triple once, and return the mean loss. Epochs count from 0."""
        self.totals.zero_()
        for batch in self.loss.batches(self.sampler, number):
            self.take(batch)
        self.constrain()
        return float(self.totals.sum()) / self.triples

    def gradients(self, batch: Batch, rows: Rows) -> tuple[Tensor, Rows]:
        """Each triple's loss, and the gradient of their sum for each gathered row."""
        if torch.compiler.is_compiling():  # torch.compile cannot follow the quicker way below
            losses, backward = torch.func.vjp(lambda rows: self.loss(batch, rows), rows)[:2]
            return losses.flatten(), backward(torch.ones_like(losses))[0]
        with torch.enable_grad():
            losses = self.loss(batch, {name: each.requires_grad_() for name, each in rows.items()})
            found = torch.autograd.grad(losses.sum(), [*rows.values()], materialize_grads=True)
        return losses.detach().flatten(), dict(zip(rows, found, strict=True))

    def on_whole_batch(self, batch: Batch) -> None:
        row_ids = self.loss.row_ids(batch)
        losses, gradients = self._gradients(batch, self._rows(row_ids))
        if self.first_new:
            row_ids = {name: each for name, each in row_ids.items() if each.table == "entity"}
            gradients = {
                name: gradients[name] * (ids >= self.first_new)[..., None]
                for name, (_, ids) in row_ids.items()
            }
        self.optimiser.apply(row_ids, gradients)
        self.totals[: losses.shape[0]].add_(losses)

    def on_triples_with_gradient(self, batch: Batch) -> None:
        """The same step, where it is cheaper to find those triples first."""
        batch = with_loss(batch, self._losses(batch, self._rows(self.loss.row_ids(batch))))
        if len(batch[0]):
            self.on_whole_batch(batch)

    def on_sorted_pairs(self, pairs: SortedPairs, batch: Batch) -> None:
        """The same step, for a model with matrices."""
        loss, row_ids, gradients = pairs.gradients(batch)
        self.optimiser.apply(row_ids, gradients)
        self.totals[0] += loss

    def _rows(self, row_ids: dict[str, RowIds]) -> Rows:
        if not self.fuses:
            return self.model.gather(row_ids)
        weights = self.model.weights
        return {name: Gathered(weights[table], ids) for name, (table, ids) in row_ids.items()}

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
