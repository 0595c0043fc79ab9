"""Cross-entropy against negatives that a whole batch shares, so scoring is one matrix product.

Each fact is asked in both directions, with the logit −temperature · f, and pays an N3 penalty.
"""

from collections.abc import Iterable
from itertools import cycle

import torch
from torch import Tensor

from transkg.graph.graph import HEAD, TAIL
from transkg.models.algebra import root
from transkg.models.base import Rows
from transkg.models.embedding import Embedding, Place
from transkg.training.recipe import Batch, Recipe


class SoftmaxRecipe(Recipe):
    """A batch is a Deal's four tensors, the negatives, and which of them are known answers."""

    compile_above = 3e8

    def __init__(self, model: Embedding) -> None:
        super().__init__(model)
        self.temperature, self.n3 = (
            self.number(self.settings.temperature),
            self.number(self.settings.n3),
        )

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
            answers = real.new_zeros(2, len(facts), width)
            for side in (HEAD, TAIL):
                answers[side][known.answers(facts, side, window)] = True
            yield *fact, real, shuffled[start : window.stop].clone(), answers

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
        model, (*_, real, _, answers) = self.model, batch
        head, tail, features = rows["head"], rows["tail"], model.features(rows["negatives"])
        losses = []
        for side in (TAIL, HEAD):
            if side == TAIL or model.sided:
                relation = self._relation(batch, rows, side)
                true = self._logits(model.formula(head, relation, tail).flatten() ** model.power)
                penalty = self.n3 * model.penalty(head, relation, tail).flatten()
            query = model.query(head if side == TAIL else tail, relation, side).flatten(0, -2)
            false = self._logits(model.match(query, relation, features)).masked_fill(
                answers[side], -1e30
            )
            losses.append(torch.logaddexp(true, false.logsumexp(-1)) - true + penalty)
        return (losses[0] + losses[1]) * real.flatten()

    def _logits(self, powers: Tensor) -> Tensor:
        # An expanded square can round to zero or less, where the root's gradient is unbounded.
        rooted = self.model.power == 2 and not self.settings.squared
        return -self.temperature * (root(powers.clamp(min=1e-4)) if rooted else powers)
