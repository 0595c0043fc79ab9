"""The papers' recipe: Σ max(0, margin + f(fact) − f(negative)), with entities in the unit ball."""

from collections.abc import Iterable

from torch import Tensor

from transkg.compiling import FUSED, SERIAL, Compiled, any_length
from transkg.models.base import Rows
from transkg.models.embedding import Embedding
from transkg.training.pairs import PairRecipe
from transkg.training.recipe import LARGEST_BATCH, Batch


class MarginRecipe(PairRecipe):
    compile_above, usual_batch = 3e9, LARGEST_BATCH

    def __init__(self, model: Embedding) -> None:
        super().__init__(model)
        if model.device.type == "cpu" and not model.grouped:
            self._screen = Compiled(self.screen, FUSED) if self.compiled else self.screen
            self._update = Compiled(self.update, FUSED | SERIAL) if self.compiled else self.update
            self.step = self.step_on_violators

    def batches(self, epoch: int) -> Iterable[Batch]:
        return self.corrupted(epoch, negatives=())

    def violations(self, batch: Batch, rows: Rows) -> Tensor:
        true, false = self.distances(batch, rows)
        return self.margin + true - false

    def losses(self, batch: Batch, rows: Rows) -> Tensor:
        return self.violations(batch, rows).relu() * self.usable(batch)

    def constrain(self) -> None:
        super().constrain()
        for rows in self.model.weights["entity"].split(2**16):  # never a copy of the whole table
            rows.copy_(self.model.bounded(rows))

    def step_on_violators(self, batch: Batch) -> None:
        """The same step. Soon only a tenth of the pairs have a gradient, and to find them is cheap."""
        violating = self._screen(batch).nonzero().squeeze(1)
        violators = tuple(column.index_select(0, violating) for column in batch)
        if self.compiled and len(violating) > 1:  # a shorter batch would recompile
            self._update(tuple(map(any_length, violators)))
        elif len(violating):
            self.update(violators)

    def screen(self, batch: Batch) -> Tensor:
        # Not "> 0": a distance that is not a number must reach the loss, and stop the run.
        return ~(self.violations(batch, self.model.gather(self.places(batch))) <= 0)

    def update(self, batch: Batch) -> None:
        self.apply(batch, *self.gradients(batch))
