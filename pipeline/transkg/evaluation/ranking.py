"""Link prediction: the rank of each true answer among all entities.

Candidates are counted, never sorted, one tile of the (questions, entities) matrix at a time. A
model's scan may round, so whatever falls within its error of the true answer is scored again by
the formula itself. Ranks are therefore those of `distances`, whatever the tile.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from transkg.errors import InputError
from transkg.graph.graph import HEAD, TAIL
from transkg.models.base import Estimates, Model
from transkg.models.index import FactIndex, Pairs
from transkg.models.neighbourhood import Neighbourhood, weighted_distances
from transkg.progress import bar

# Questions × candidates: 8 MiB stays in a CPU's cache; a GPU wants few, large launches.
TILES = {"cpu": (256, 8192), "cuda": (4096, 32768)}


class Ranks(NamedTuple):
    """Both are (facts, 2): the rank of the head, and of the tail. Ties take the mean rank."""

    raw: np.ndarray
    filtered: np.ndarray  # other known facts are no rivals


def rank(
    model: Model,
    facts: Tensor,
    known: FactIndex,
    neighbourhoods: Sequence[Neighbourhood | None] = (None,),
    tile: tuple[int, int] | None = None,
) -> list[Ranks]:
    """The facts' ranks under each of the neighbourhoods, which share one scan."""
    height, width = tile or TILES[model.device.type]
    entities = range(len(model.graph.entities))
    scan = model.scanner(2 * len(facts))
    ranks = torch.ones(
        len(neighbourhoods), 2, len(facts), 2, dtype=torch.float64, device=facts.device
    )
    scratch = torch.empty(min(height, len(facts)) * min(width, len(entities)), device=facts.device)

    with bar("ranking", 2 * len(facts), " questions") as progress:
        for side in (HEAD, TAIL):
            order = (facts[:, 1] * len(entities) + facts[:, 2 - 2 * side]).argsort(stable=True)
            for block in order.split(height) if len(facts) else ():
                asked = facts[block]
                contests = [_Contest(model, each, asked, side, scratch) for each in neighbourhoods]
                for start in entities[::width]:
                    among = entities[start : start + width]
                    estimates, answers = scan(asked, side, among), known.answers(asked, side, among)
                    for contest in contests:
                        contest.count(estimates, among, answers)
                for counts, contest in zip(ranks, contests, strict=True):
                    counts[:, block, side] += contest.ahead
                progress.update(len(block))
    return [Ranks(*counts.cpu().numpy()) for counts in ranks]


class _Contest:
    """Counts, for a block of questions, the candidates that beat the true answer; a tie is half."""

    def __init__(
        self,
        model: Model,
        neighbourhood: Neighbourhood | None,
        facts: Tensor,
        side: int,
        scratch: Tensor,
    ) -> None:
        self.model, self.neighbourhood, self.facts, self.side = model, neighbourhood, facts, side
        self.scratch = scratch
        self.truth = self._distances(facts)
        self.ahead = torch.zeros(2, len(facts), dtype=torch.float64, device=facts.device)

    def _distances(self, facts: Tensor) -> Tensor:
        return finite(weighted_distances(self.model, self.neighbourhood, facts, self.side))

    def count(self, estimates: Estimates, among: range, known: Pairs) -> None:
        values = estimates.values
        undo = []  # the next contest needs the values as they came
        if self.neighbourhood:
            for linked, factors in self.neighbourhood.factors(self.facts, self.side, among):
                undo.append((linked, values[linked]))
                values[linked] = undo[-1][1] * factors**estimates.power
        answers = self.facts[:, 2 * self.side] - among.start
        (here,) = torch.where((answers >= 0) & (answers < len(among)))
        itself = Pairs(here, answers[here])
        undo.append((itself, values[itself]))
        values[itself] = torch.inf

        verdicts, raw = self._verdicts(estimates, among)
        excused = torch.zeros_like(raw).index_add_(0, known.questions, verdicts[known])
        self.ahead += torch.stack([raw, raw - excused])
        for cells, before in reversed(undo):
            values[cells] = before

    def _verdicts(self, estimates: Estimates, among: range) -> tuple[Tensor, Tensor]:
        """1, ½ or 0 for each candidate, and the sum for each question."""
        values, error, power = estimates
        truth = self.truth[:, None] ** power
        # Comparing into floats is ten times faster to sum than booleans are.
        verdicts = self.scratch[: values.numel()].view_as(values)
        if error is None:
            torch.sub(truth, values, out=verdicts).sign_().add_(1).div_(2)
            return verdicts, verdicts.sum(1)

        low, high = truth - finite(error)[:, None], truth + error[:, None]
        at_most = torch.le(values, high, out=verdicts).sum(1)
        ahead = torch.lt(values, low, out=verdicts).sum(1)
        (unsure,) = torch.where(at_most > ahead)
        if len(unsure):
            rows = values[unsure]
            close, candidates = torch.where(rows.le_(high[unsure]).sub_(verdicts[unsure]).bool())
            questions = unsure[close]
            rivals = self.facts[questions]
            rivals[:, 2 * self.side] = candidates + among.start
            exact = ((self.truth[questions] - self._distances(rivals)).sign() + 1) / 2
            verdicts[questions, candidates] = exact
            ahead.index_add_(0, questions, exact)
        return verdicts, ahead


def finite(scores: Tensor) -> Tensor:
    if not scores.isfinite().all():
        raise InputError("the model gives scores that are not finite; train it with a lower `lr`")
    return scores
