"""Cross-entropy against negatives that a whole batch shares, so scoring is one matrix product.

Each fact is asked in both directions, with the logit −temperature · f, and pays an N3 penalty.
A negative counts `negative_weight` times, since it stands for entities that were not drawn.
"""

from collections.abc import Iterable
from itertools import cycle

import torch
from torch import Tensor

from transkg.devices import fast_at_bfloat16
from transkg.graph.graph import HEAD, TAIL
from transkg.models.base import Rows
from transkg.models.embedding import Embedding, Place
from transkg.training.recipe import Batch, Recipe

BAR = 1e9  # added to a distance; a boolean mask would take as long as the rest of the loss


class SoftmaxRecipe(Recipe):
    """A batch is a Deal's four tensors, the negatives, and a bar on those that are known answers."""

    compile_above = 3e8

    def __init__(self, model: Embedding) -> None:
        super().__init__(model)
        settings = self.settings
        self.temperature, self.n3 = self.number(settings.temperature), self.number(settings.n3)
        self.negative_weight = self.number(settings.negative_weight)
        precision = settings.precision
        if precision == "auto":
            precision = (
                "bfloat16" if self.compiled and fast_at_bfloat16(model.device) else "float32"
            )
        self.dtype = getattr(torch, precision)

    def batches(self, epoch: int) -> Iterable[Batch]:
        """Negatives are a window of the shuffled entities. In an index under that order, the known
        answers among them are one short run per question, and no pair has to be looked up."""
        count = len(self.model.graph.entities)
        width, shuffled = min(self.settings.negatives, count), self.dice.permutation(count).long()
        known = self.model.train_index.with_answers_as(shuffled.argsort())
        starts = cycle(min(start, count - width) for start in range(0, count, width))
        for start, (*fact, real) in zip(
            starts, zip(*self.dealer.deal(), strict=True), strict=False
        ):
            facts, window = torch.stack(fact, -1).view(-1, 3), range(start, start + width)
            bars = real.new_zeros(2, len(facts), width, dtype=self.dtype)
            for side in (HEAD, TAIL):
                bars[side][known.answers(facts, side, window)] = BAR
            yield *fact, real, shuffled[start : window.stop].clone(), bars

    def places(self, batch: Batch) -> dict[str, Place]:
        heads, relations, tails, _, negatives, _ = batch
        entities = {"head": heads, "tail": tails, "negatives": negatives}
        places = {name: Place("entity", ids) for name, ids in entities.items()}
        for side in (HEAD, TAIL) if self.model.sided else (TAIL,):
            sided = self.model.places(self.model.directed(self.shared(relations), side))
            places |= {f"{side}{name}": place for name, place in sided.items()}
        return places

    def _relation(self, batch: Batch, rows: Rows, side: int) -> Rows:
        own = {name[1:]: row for name, row in rows.items() if name[0] == str(side)}
        return self.model.prepare(own, self.model.directed(self.shared(batch[1]), side))

    def losses(self, batch: Batch, rows: Rows) -> Tensor:
        model, (*_, real, _, bars) = self.model, batch
        head, tail = rows["head"], rows["tail"]
        features = model.features(rows["negatives"]).to(self.dtype)
        losses = []
        for side in (TAIL, HEAD):
            if side == TAIL or model.sided:
                relation = self._relation(batch, rows, side)
                true = model.formula(head, relation, tail).flatten() ** model.power
                penalty = self.n3 * model.penalty(head, relation, tail).flatten()
                rounded = {name: row.to(self.dtype) for name, row in relation.items()}
            query = model.query(head if side == TAIL else tail, relation, side).flatten(0, -2)
            false = model.match(query.to(self.dtype), rounded, features).float() + bars[side]
            losses.append(self._cross_entropy(true, false) + penalty)
        return (losses[0] + losses[1]) * real.flatten()

    def _cross_entropy(self, true: Tensor, false: Tensor) -> Tensor:
        """From distances raised to the model's power. logsumexp would take each exponential twice."""
        top = self._logits(torch.minimum(true, false.amin(-1)).detach())
        own, rivals = self._logits(true) - top, self._logits(false) - top[:, None]
        return (own.exp() + self.negative_weight * rivals.exp().sum(-1)).log() - own

    def _logits(self, powers: Tensor) -> Tensor:
        # An expanded square can round to zero or less, where the root's gradient is unbounded.
        rooted = self.model.power == 2 and not self.settings.squared
        return -self.temperature * ((powers.abs() + 1e-5).sqrt() if rooted else powers)
