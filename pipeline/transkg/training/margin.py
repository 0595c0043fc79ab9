"""The papers' recipe: Σ max(0, margin + f(fact) − f(negative)), one negative per fact, by SGD."""

from functools import partial

import torch
from torch import Tensor

from transkg.compiling import FUSED, SERIAL, Compiled, any_length, worthwhile
from transkg.models.embedding import Embedding, Place, Rows
from transkg.models.neighbourhood import Neighbourhood
from transkg.training.descent import SGD
from transkg.training.replay import replayed
from transkg.training.samplers import Dice, Sampler

COMPILE_ABOVE = 3e9  # facts × epochs × dim, at which compiling repays its wait


class MarginRecipe:
    """A batch is a (5, pairs) tensor: head, relation, tail, replacement, and 1 if of the head."""

    def __init__(self, model: Embedding) -> None:
        settings = model.settings
        self.model, self.known = model, model.train_index
        self.facts = model.facts("train").T.contiguous()
        self.dice = Dice(settings.seed, model.device)
        self.sampler, self.optimiser = Sampler(model, self.dice), SGD(model)
        self.margin = torch.tensor(settings.margin, device=model.device)
        self.neighbourhood = Neighbourhood.of(model) if settings.neighbourhood == "loss" else None
        # Summed once an epoch: a sum in the step would compile anew for long batches.
        self.losses = torch.zeros(self.batch_size, device=model.device)

        large = self.facts.shape[1] * settings.epochs * settings.dim > COMPILE_ABOVE
        self.compiled = worthwhile(settings.compile, large)
        self._screen = Compiled(self.screen, FUSED) if self.compiled else self.screen
        self._update = Compiled(self.update, SERIAL) if self.compiled else self.update
        self.step = self.step_on_violators
        if model.device.type == "cuda":
            self.step = replayed(self._update, self.padded(self.facts.new_zeros(5, 0)))

    def epoch(self, number: int) -> float:
        """Train on every fact once, and return the mean loss."""
        self.losses.zero_()
        for batch in self.draw(number).split(self.batch_size, dim=1):
            self.step(self.padded(batch))
        for table, limit in self.model.limits.items():
            self.model.weights[table].copy_(limit(self.model.weights[table]))
        return float(self.losses.sum()) / self.facts.shape[1]

    @property
    def batch_size(self) -> int:
        return min(self.model.settings.batch_size, self.facts.shape[1])

    def draw(self, epoch: int) -> Tensor:
        self.sampler.start_epoch(epoch)
        order = self.dice.permutation(self.facts.shape[1])
        facts = [column.index_select(0, order) for column in self.facts]
        at_head, others = self.sampler.draw(*facts)
        return torch.stack([*facts, others, at_head])

    def padded(self, batch: Tensor) -> Tensor:
        """Batches of one size compile once. The filler's negative is a known fact, so it is inert."""
        if batch.shape[1] == self.batch_size:
            return batch.contiguous()
        head, relation, tail = self.facts[:, 0]
        filler = torch.stack([head, relation, tail, tail, 0 * tail])
        return torch.cat([batch, filler[:, None].expand(-1, self.batch_size - batch.shape[1])], 1)

    def step_on_violators(self, batch: Tensor) -> None:
        """Soon only a tenth of the pairs have a gradient, and finding them first is cheap."""
        violators = batch.index_select(1, self._screen(batch).nonzero().squeeze(1))
        if self.compiled and violators.shape[1] > 1:  # a shorter one would recompile
            self._update(any_length(violators, 1))
        elif violators.shape[1]:
            self.update(violators)

    def screen(self, batch: Tensor) -> Tensor:
        return self._violations(batch, self.model.gather(self._places(batch))) > 0

    def update(self, batch: Tensor) -> None:
        losses = self.optimiser.step(self._places(batch), partial(self._losses, batch))
        self.losses[: len(losses)] += losses

    def _places(self, batch: Tensor) -> dict[str, Place]:
        heads, relations, tails, others, _ = batch
        entities = {"head": heads, "tail": tails, "other": others}
        return self.model.places(relations) | {k: Place("entity", v) for k, v in entities.items()}

    def _losses(self, batch: Tensor, rows: Rows) -> Tensor:
        false = ~self.known.holds(*negatives(batch))  # a known fact is no negative
        return self._violations(batch, rows).relu() * false

    def _violations(self, batch: Tensor, rows: Rows) -> Tensor:
        head, tail, other, at_head = (
            rows["head"],
            rows["tail"],
            rows["other"],
            batch[4, :, None] > 0,
        )
        relation = self.model.prepare(rows)
        true = self.model.formula(head, relation, tail)
        false = self.model.formula(other.where(at_head, head), relation, tail.where(at_head, other))
        if self.neighbourhood:
            true = true * self.neighbourhood.omega(batch[0], batch[1], batch[2])
            false = false * self.neighbourhood.omega(*negatives(batch))
        return self.margin + true - false


def negatives(batch: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    heads, relations, tails, others, at_head = batch
    return others.where(at_head > 0, heads), relations, tails.where(at_head > 0, others)
