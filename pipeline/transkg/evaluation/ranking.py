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

from transkg.errors import NotFinite
from transkg.graph.graph import HEAD, TAIL
from transkg.models.adjustments.base import Adjustment, Clues
from transkg.models.base import Estimates, Model
from transkg.models.index import FactIndex, Pairs, spelt_out
from transkg.models.scans import ROUNDING
from transkg.progress import bar

# Questions × candidates: a tile should stay in a CPU's cache; a GPU wants few, large launches.
TILES = {"cpu": (960, 8192), "cuda": (4096, 32768)}
REPEATS = 8  # a block has at most so many facts for each question
SPAN = 64  # candidates that are dismissed together, if the best of them trails the true answer
CACHED = 2**20  # cells of those spans that are compared at once on a CPU
KNOWN, OTHERS = 0, 1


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
    """Of `height` questions, where they repeat little: oneDNN compiles anew for each other height."""
    if not len(facts):
        return
    height = height or TILES[model.device.type][0]
    keys, order = model.question_keys(facts, side).sort(stable=True)
    _, numbers, counts = keys.unique_consecutive(return_inverse=True, return_counts=True)
    sizes = [int(some.sum()) for some in counts.split(height)]
    for run in torch.arange(len(facts), device=facts.device).split(sizes):
        for some in run.split(REPEATS * height):
            _, rows, counts = numbers[some].unique_consecutive(
                return_inverse=True, return_counts=True
            )
            asked = facts[order[some]]
            yield Block(order[some], asked, side, asked[counts.cumsum(0) - counts], rows)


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
    count = len(model.graph.entities)
    scan = model.scanner(2 * len(facts) * times, facts[:, 1].unique())
    ranges = [range(start, min(start + width, count)) for start in range(0, count, width)]
    shape = len(adjustments), 2, len(facts), 2
    ranks = torch.ones(shape, dtype=torch.float64, device=facts.device)

    with bar("ranking", 2 * len(facts), " questions") as progress:
        for side in (HEAD, TAIL):
            for block in blocks(model, facts, side, height):
                tiles = scan(block.questions, side)
                contests = [_Contest(model, each, block) for each in adjustments]
                for among in ranges:
                    estimates, answers = tiles(among), known.answers(block.questions, side, among)
                    for contest in contests:
                        contest.count(estimates, among, answers)
                    del estimates  # or two tiles would exist while the next is made
                is_known = known.holds(*block.facts.T.contiguous())
                for counts, contest in zip(ranks, contests, strict=True):
                    counts[:, block.places, side] += contest.result(is_known)
                progress.update(len(block.facts))
    return [Ranks(*counts.cpu().numpy()) for counts in ranks]


class _Contest:
    """Counts, for a block of facts, the candidates that beat the true answer; a tie is half."""

    def __init__(self, model: Model, adjustment: Adjustment | None, block: Block) -> None:
        self.model, self.block = model, block
        self.clues = adjustment and Clues(adjustment, block.questions, block.side)
        self.answers = block.facts[:, 2 * block.side]
        self.truth = self._distances(block.facts, block.rows)
        # For the rivals that are known answers too, and for the others.
        self.ahead = self.truth.new_zeros(2, len(block.facts), dtype=torch.float64)
        self.unsure: tuple[list[Pairs], list[Pairs]] = [], []

    def _distances(self, facts: Tensor, rows: Tensor) -> Tensor:
        side = self.block.side
        distances = finite(self.model.distances(facts, side))
        return self.clues.exact(distances, rows, facts[:, 2 * side]) if self.clues else distances

    def count(self, estimates: Estimates, among: range, known: Pairs) -> None:
        values, error, power = self.clues.estimates(estimates, among) if self.clues else estimates
        rows, truth = self.block.rows, self.truth**power
        band = 0 if error is None else finite(error)[rows] + ROUNDING * truth.abs()
        low, high = truth - band, truth + band

        # Known answers are most of what beats a good model's, so they leave the tile first.
        spots = known.candidates.add(known.questions, alpha=len(among))
        theirs = values.take(spots)
        self._count_known(known, theirs, low, high, among, exact=error is None)
        values.view(-1).index_fill_(0, spots, torch.inf)
        for facts, starts, cells in _near_spans(values, rows, high):
            self._count_others(facts, among.start + starts, cells, low, high, error is None)
        values.view(-1).index_copy_(0, spots, theirs)
        if sum(len(each.questions) for pairs in self.unsure for each in pairs) > 2**16:
            self._settle()

    def _count_known(
        self, known: Pairs, values: Tensor, low: Tensor, high: Tensor, among: range, exact: bool
    ) -> None:
        """A question can have thousands, and as many facts, so they are sorted once for all."""
        keys, order = _sortable(known.questions, values).sort()
        rows = self.block.rows
        first, ahead, last = torch.searchsorted(
            keys,
            torch.stack([(rows << 32) - 2**31, _sortable(rows, low), _sortable(rows, high) + 1]),
        )
        self.ahead[KNOWN] += ahead - first + (last - ahead) / 2 * exact
        if not exact:
            facts, places = spelt_out(ahead, last - ahead)
            self.unsure[KNOWN].append(Pairs(facts, among.start + known.candidates[order[places]]))

    def _count_others(
        self, facts: Tensor, starts: Tensor, cells: Tensor, low: Tensor, high: Tensor, exact: bool
    ) -> None:
        low, high = low.index_select(0, facts)[:, None], high.index_select(0, facts)[:, None]
        marks = torch.empty_like(cells)  # floats are ten times faster to sum than booleans
        ahead = torch.lt(cells, low, out=marks).sum(1)
        close = torch.le(cells, high, out=marks).sum(1).sub_(ahead)
        self.ahead[OTHERS].scatter_add_(0, facts, ahead.add_(close, alpha=exact / 2).double())
        if not exact:
            (some,) = torch.where(close)
            cells = cells.index_select(0, some)
            spans, places = torch.where((cells >= low[some]) & (cells <= high[some]))
            self.unsure[OTHERS].append(Pairs(facts[some[spans]], starts[some[spans]] + places))

    def _settle(self) -> None:
        """Score by the formula what the scan left too close to call."""
        for ahead, pairs in zip(self.ahead, self.unsure, strict=True):
            if pairs:
                facts, candidates = map(torch.cat, zip(*pairs, strict=True))
                gaps = torch.zeros_like(facts, dtype=self.truth.dtype)
                (others,) = torch.where(candidates != self.answers[facts])
                rivals, rows = self.block.facts[facts[others]], self.block.rows[facts[others]]
                rivals[:, 2 * self.block.side] = candidates[others]
                gaps[others] = self.truth[facts[others]] - self._distances(rivals, rows)
                ahead.scatter_add_(0, facts, (gaps.sign().double() + 1) / 2)
                pairs.clear()

    def result(self, is_known: Tensor) -> Tensor:
        """The raw and the filtered counts. The true answer has tied with itself, which is undone."""
        self._settle()
        return torch.stack([self.ahead.sum(0) - 0.5, self.ahead[OTHERS] - 0.5 * ~is_known])


def _sortable(rows: Tensor, values: Tensor) -> Tensor:
    """Integers in the order of (row, value)."""
    bits = (values + 0.0).view(torch.int32)  # the sum makes −0 into 0
    return (rows << 32) + (bits ^ (bits >> 31 & 0x7FFFFFFF))


def _near_spans(values: Tensor, rows: Tensor, limits: Tensor) -> Iterator[tuple[Tensor, ...]]:
    """For each limit, the spans of its row that hold a value within it: whose, where, and theirs."""
    whole = values.shape[1] // SPAN * SPAN
    if whole:
        least = values[:, :whole].unflatten(1, (-1, SPAN)).amin(2)
        near, spans = torch.where(least.index_select(0, rows) <= limits[:, None])
        windows, origins = values.view(-1).unfold(0, SPAN, 1), rows * values.shape[1]
        at_once = values.numel() // SPAN if values.is_cuda else CACHED // SPAN
        for facts, starts in zip(near.split(at_once), (spans * SPAN).split(at_once), strict=True):
            yield facts, starts, windows.index_select(0, origins.index_select(0, facts) + starts)
    if whole < values.shape[1]:
        facts = torch.arange(len(rows), device=rows.device)
        yield facts, torch.full_like(facts, whole), values[:, whole:].index_select(0, rows)


def finite(scores: Tensor) -> Tensor:
    if not scores.isfinite().all():
        raise NotFinite
    return scores
