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
from transkg.models.adjustments.base import Adjustment, Clues
from transkg.models.base import Estimates, Model, Scan, Tiles
from transkg.models.index import FactIndex, Pairs
from transkg.models.scans import ROUNDING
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
    adjustments: Sequence[Adjustment | None] = (None,),
    tile: tuple[int, int] | None = None,
    times: int = 1,
) -> list[Ranks]:
    """The facts' ranks under each of the adjustments, which share one scan.

    `times` is about how often the caller will ask this.
    """
    height, width = tile or TILES[model.device.type]
    entities = range(len(model.graph.entities))
    scan = model.scanner(2 * len(facts) * times)
    ranks = torch.ones(len(adjustments), 2, len(facts), 2, dtype=torch.float64, device=facts.device)
    scratch = torch.empty(min(height, len(facts)) * min(width, len(entities)), device=facts.device)

    with bar("ranking", 2 * len(facts), " questions") as progress:
        for side in (HEAD, TAIL):
            for block in blocks(model, facts, side, height):
                asked = facts[block]
                tiles = once_per_question(scan, asked, side)
                contests = [_Contest(model, each, asked, side, scratch) for each in adjustments]
                for start in entities[::width]:
                    among = entities[start : start + width]
                    estimates, answers = tiles(among), known.answers(asked, side, among)
                    for contest in contests:
                        contest.count(estimates, among, answers)
                for counts, contest in zip(ranks, contests, strict=True):
                    counts[:, block, side] += contest.ahead
                progress.update(len(block))
    return [Ranks(*counts.cpu().numpy()) for counts in ranks]


def blocks(model: Model, facts: Tensor, side: int, height: int = 0) -> tuple[Tensor, ...]:
    """The facts' places, in order of relation and anchor, a tile's height at a time."""
    order = (facts[:, 1] * len(model.graph.entities) + facts[:, 2 - 2 * side]).argsort(stable=True)
    return order.split(height or TILES[model.device.type][0]) if len(facts) else ()


def once_per_question(scan: Scan, facts: Tensor, side: int) -> Tiles:
    """A block's tiles. Facts that ask the same, as many about a hub do, share the work."""
    asked = facts[:, [1, 2 - 2 * side]]
    new = torch.cat([asked.new_ones(1, dtype=torch.bool), asked.diff(dim=0).any(1)])
    tiles, rows = scan(facts[new], side), new.cumsum(0) - 1

    def tile(among: range) -> Estimates:
        values, error, power = tiles(among)
        return Estimates(
            values.index_select(0, rows), None if error is None else error[rows], power
        )

    return tiles if new.all() else tile


def nearest_candidates(
    model: Model,
    scan: Scan,
    clues: Clues,
    facts: Tensor,
    side: int,
    known: FactIndex,
    count: int,
    handicaps: Tensor,
) -> tuple[Tensor, Tensor]:
    """For a block, the lowest of distance plus handicap, and whose they are. Known answers have ∞."""
    entities, width, found = range(len(model.graph.entities)), 2 * TILES[model.device.type][1], []
    tiles = once_per_question(scan, facts, side)
    for start in entities[::width]:
        among = entities[start : start + width]
        keys = clues.estimates(tiles(among), among).values
        keys += handicaps[start : among.stop]
        keys[known.answers(facts, side, among)] = torch.inf
        keys, places = keys.topk(min(count, len(among)), largest=False)
        found.append((keys, places + start))
    keys, candidates = (torch.cat(each, 1) for each in zip(*found, strict=True))
    keys, places = keys.topk(min(count, len(entities)), largest=False)
    return keys, candidates.gather(1, places)


class _Contest:
    """Counts, for a block of questions, the candidates that beat the true answer; a tie is half."""

    def __init__(
        self, model: Model, adjustment: Adjustment | None, facts: Tensor, side: int, scratch: Tensor
    ) -> None:
        self.model, self.facts, self.side, self.scratch = model, facts, side, scratch
        self.clues = adjustment and Clues(adjustment, facts, side)
        self.truth = self._distances(torch.arange(len(facts)), facts[:, 2 * side])
        self.ahead = torch.zeros(2, len(facts), dtype=torch.float64, device=facts.device)

    def _distances(self, questions: Tensor, candidates: Tensor) -> Tensor:
        facts = self.facts[questions]
        facts[:, 2 * self.side] = candidates
        distances = finite(self.model.distances(facts, self.side))
        return self.clues.exact(distances, questions, candidates) if self.clues else distances

    def count(self, estimates: Estimates, among: range, known: Pairs) -> None:
        if self.clues:
            estimates = self.clues.estimates(estimates, among)
        answers = self.facts[:, 2 * self.side] - among.start
        (here,) = torch.where((answers >= 0) & (answers < len(among)))
        itself = Pairs(here, answers[here])
        before, estimates.values[itself] = estimates.values[itself], torch.inf
        verdicts, raw = self._verdicts(estimates, among)
        estimates.values[itself] = before  # the next contest needs the values as they came
        theirs = verdicts.take(torch.add(known.candidates, known.questions, alpha=len(among)))
        excused = torch.zeros_like(raw).scatter_add_(0, known.questions, theirs)
        self.ahead += torch.stack([raw, raw - excused])

    def _verdicts(self, estimates: Estimates, among: range) -> tuple[Tensor, Tensor]:
        """1, ½ or 0 for each candidate, and the sum for each question."""
        values, error, power = estimates
        truth = self.truth[:, None] ** power
        # Comparing into floats is ten times faster to sum than booleans are.
        verdicts = self.scratch[: values.numel()].view_as(values)
        if error is None:
            torch.sub(truth, values, out=verdicts).sign_().add_(1).div_(2)
            return verdicts, verdicts.sum(1)

        band = finite(error)[:, None] + ROUNDING * truth.abs()
        low, high = truth - band, truth + band
        at_most = torch.le(values, high, out=verdicts).sum(1)
        ahead = torch.lt(values, low, out=verdicts).sum(1)
        (unsure,) = torch.where(at_most > ahead)
        if len(unsure):
            rows = values.index_select(0, unsure).le_(high[unsure])
            close, candidates = _marked(rows.sub_(verdicts.index_select(0, unsure)))
            questions = unsure[close]
            rivals = self._distances(questions, candidates + among.start)
            exact = ((self.truth[questions] - rivals).sign() + 1) / 2
            verdicts[questions, candidates] = exact
            ahead.index_add_(0, questions, exact)
        return verdicts, ahead


def _marked(marks: Tensor) -> tuple[Tensor, Tensor]:
    """Where a matrix of a few ones has them. Summing spans first is far faster than nonzero alone."""
    spans = torch.nn.functional.pad(marks, (0, -marks.shape[1] % 64)).view(len(marks), -1, 64)
    rows, numbers = spans.sum(2).nonzero().T
    found, places = spans[rows, numbers].nonzero().T
    return rows[found], numbers[found] * 64 + places


def finite(scores: Tensor) -> Tensor:
    if not scores.isfinite().all():
        raise InputError("the model gives scores that are not finite; train it with a lower `lr`")
    return scores
