"""Link prediction: the rank of each true answer among all entities.

Candidates are counted, never sorted, one tile of the (questions, entities) matrix at a time. A
model's scan may round, so whatever falls within its error of the true answer is scored again by
the formula itself. Ranks are therefore those of `distances`, whatever the tile.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from transkg.errors import InputError
from transkg.graph.graph import HEAD, TAIL
from transkg.models.adjustments.base import Adjustment, Clues
from transkg.models.base import Estimates, Model
from transkg.models.index import FactIndex, Pairs
from transkg.models.scans import ROUNDING
from transkg.progress import bar

# Facts × candidates: a tile should stay in a CPU's cache; a GPU wants few, large launches.
TILES = {"cpu": (960, 8192), "cuda": (4096, 32768)}
SPAN = 64  # candidates that are dismissed together, if the best of them trails the true answer


class Ranks(NamedTuple):
    """Both are (facts, 2): the rank of the head, and of the tail. Ties take the mean rank."""

    raw: np.ndarray
    filtered: np.ndarray  # other known facts are no rivals


class Block(NamedTuple):
    """Facts in order of relation and anchor. Those that ask the same share a question."""

    places: Tensor  # among all the facts
    facts: Tensor
    side: int
    questions: Tensor  # the first fact of each
    rows: Tensor  # each fact's question


def blocks(model: Model, facts: Tensor, side: int, height: int = 0) -> Iterator[Block]:
    keys = facts[:, 1] * len(model.graph.entities) + facts[:, 2 - 2 * side]
    order = keys.argsort(stable=True)
    for places in order.split(height or TILES[model.device.type][0]) if len(facts) else ():
        _, rows, counts = keys[places].unique_consecutive(return_inverse=True, return_counts=True)
        yield Block(places, some := facts[places], side, some[counts.cumsum(0) - counts], rows)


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
    count, scan = len(model.graph.entities), model.scanner(2 * len(facts) * times)
    ranges = [range(start, min(start + width, count)) for start in range(0, count, width)]
    shape = len(adjustments), 2, len(facts), 2
    ranks = torch.ones(shape, dtype=torch.float64, device=facts.device)

    with bar("ranking", 2 * len(facts), " questions") as progress:
        for side in (HEAD, TAIL):
            for block in blocks(model, facts, side, height):
                tiles = scan(block.questions, side)
                contests = [_Contest(model, each, block, known) for each in adjustments]
                for among in ranges:
                    estimates, answers = tiles(among), known.answers(block.facts, side, among)
                    for contest in contests:
                        contest.count(estimates, among, answers)
                for counts, contest in zip(ranks, contests, strict=True):
                    counts[:, block.places, side] += contest.result()
                progress.update(len(block.facts))
    return [Ranks(*counts.cpu().numpy()) for counts in ranks]


class _Contest:
    """Counts, for a block of facts, the candidates that beat the true answer; a tie is half."""

    def __init__(
        self, model: Model, adjustment: Adjustment | None, block: Block, known: FactIndex
    ) -> None:
        self.model, self.block, self.known = model, block, known
        self.clues = adjustment and Clues(adjustment, block.questions, block.side)
        self.answers = block.facts[:, 2 * block.side]
        self.truth = self._distances(block.facts, block.rows)
        self.ahead, self.excused = self.truth.new_zeros(2, len(block.facts), dtype=torch.float64)
        self.unsure: list[Pairs] = []

    def _distances(self, facts: Tensor, rows: Tensor) -> Tensor:
        side = self.block.side
        distances = finite(self.model.distances(facts, side))
        return self.clues.exact(distances, rows, facts[:, 2 * side]) if self.clues else distances

    def count(self, estimates: Estimates, among: range, known: Pairs) -> None:
        values, error, power = self.clues.estimates(estimates, among) if self.clues else estimates
        rows, truth = self.block.rows, self.truth**power
        band = 0 if error is None else finite(error)[rows] + ROUNDING * truth.abs()
        low, high = truth - band, truth + band

        def verdicts(facts: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
            """For rows of cells: how many surely win, and how many are too close to call."""
            # Comparing into floats is ten times faster to sum than booleans are.
            marks = torch.empty_like(cells)
            ahead = torch.lt(cells, low.index_select(0, facts)[:, None], out=marks).sum(1)
            close = torch.le(cells, high.index_select(0, facts)[:, None], out=marks).sum(1) - ahead
            return (ahead + close / 2 if error is None else ahead).double(), close

        def wins(facts: Tensor, candidates: Tensor) -> Tensor:
            cells = values.take(candidates.add(rows.index_select(0, facts), alpha=len(among)))
            return torch.zeros_like(self.ahead).scatter_add_(
                0, facts, verdicts(facts, cells[:, None])[0]
            )

        # The true answer is no rival of its own, and is known only for certain as itself.
        (here,) = torch.where((self.answers >= among.start) & (self.answers < among.stop))
        own = wins(here, self.answers[here] - among.start)
        self.ahead -= own
        self.excused += wins(*known) - own * self.known.holds(*self.block.facts.T.contiguous())

        for facts, starts, cells in _near_spans(values, rows, high):
            ahead, close = verdicts(facts, cells)
            self.ahead.scatter_add_(0, facts, ahead)
            if error is not None:
                (some,) = torch.where(close > 0)
                facts, cells = facts[some], cells.index_select(0, some)
                spans, places = torch.where(
                    (cells >= low[facts, None]) & (cells <= high[facts, None])
                )
                self.unsure.append(Pairs(facts[spans], among.start + starts[some][spans] + places))
        if sum(len(each.questions) for each in self.unsure) > 2**16:
            self._settle()

    def _settle(self) -> None:
        """Score by the formula what the scan left too close to call."""
        facts, candidates = map(torch.cat, zip(*self.unsure, strict=True))
        (others,), self.unsure = torch.where(candidates != self.answers[facts]), []
        facts, rivals = facts[others], self.block.facts[facts[others]]
        rivals[:, 2 * self.block.side] = candidates[others]
        gaps = self.truth[facts] - self._distances(rivals, self.block.rows[facts])
        exact = (gaps.sign().double() + 1) / 2
        self.ahead.scatter_add_(0, facts, exact)
        self.excused.scatter_add_(0, facts, exact * self.known.holds(*rivals.T.contiguous()))

    def result(self) -> Tensor:
        """The raw and the filtered counts."""
        if self.unsure:
            self._settle()
        return torch.stack([self.ahead, self.ahead - self.excused])


def _near_spans(values: Tensor, rows: Tensor, limits: Tensor) -> Iterator[tuple[Tensor, ...]]:
    """For each limit, the spans of its row that hold a value within it: whose, where, and theirs."""
    whole = values.shape[1] // SPAN * SPAN
    if whole:
        least = values[:, :whole].unflatten(1, (-1, SPAN)).amin(2)
        facts, spans = torch.where(least.index_select(0, rows) <= limits[:, None])
        starts = spans * SPAN
        windows = values.view(-1).unfold(0, SPAN, 1)
        yield facts, starts, windows.index_select(0, rows[facts] * values.shape[1] + starts)
    if whole < values.shape[1]:
        facts = torch.arange(len(rows), device=rows.device)
        yield facts, torch.full_like(facts, whole), values[:, whole:].index_select(0, rows)


def finite(scores: Tensor) -> Tensor:
    if not scores.isfinite().all():
        raise InputError("the model gives scores that are not finite; train it with a lower `lr`")
    return scores
