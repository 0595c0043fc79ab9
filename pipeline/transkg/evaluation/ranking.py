"""Link prediction: the rank of each true answer among all entities.

Candidates are counted, never sorted, one tile of the (queries, entities) matrix at a time. A
kernel may round, so whatever falls within its error of the true answer is scored again by the
formula itself. Ranks are therefore those of `Scorer.distances`, whatever the tile.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from transkg.devices import full_precision
from transkg.graph.graph import HEAD, TAIL
from transkg.graph.index import TripleIndex, ragged_arange
from transkg.graph.types import SlotTypes
from transkg.models.base.model import Tile
from transkg.models.kernels.pairwise import ROUNDING
from transkg.progress import bar
from transkg.scoring.batch_scorer import BatchScorer, finite
from transkg.scoring.batches import candidate_ranges, query_batches
from transkg.scoring.scorer import Scorer

BLOCK = 64  # candidates that are dismissed together, if the best of them trails the true answer
CACHED = 2**20  # values of those blocks that are compared at once on a CPU
KNOWN, OTHERS = 0, 1


class Ranks(NamedTuple):
    """Both are (triples, 2): the rank of the head, and of the tail. Ties take the mean rank."""

    raw: np.ndarray
    filtered: np.ndarray  # among the candidates that make no other known triple


def rank(scorer: Scorer, triples: np.ndarray, known: TripleIndex) -> Ranks:
    return rank_each([scorer], triples, known)[0]


@full_precision()
def rank_each(
    scorers: Sequence[Scorer],
    triples: np.ndarray,
    known: TripleIndex,
    tile: tuple[int, int] = (0, 0),
    times: int = 1,
    types: SlotTypes | None = None,
) -> list[Ranks]:
    """The triples' ranks under scorers that share a model, whose distances are found only once.

    `tile` is queries × candidates, if not the usual. `times` is about how often this will be asked.
    With `types`, the only candidates are the members of the slot's type, as the answers must be.
    """
    first, ids = scorers[0], scorers[0].model.ids
    scan = first.kernel.scan(2 * len(triples) * times, ids(np.unique(triples[:, 1])))
    ranks = np.ones((len(scorers), 2, len(triples), 2))
    with bar("ranking", 2 * len(triples), " queries") as progress:
        for side in (HEAD, TAIL):
            for batch in query_batches(first.model, triples, side, tile[0]):
                tiles = first.tiles(scan, batch)
                counters = [RankCounter(each.for_batch(batch, tiles)) for each in scorers]
                for candidates in candidate_ranges(first.model, len(batch.firsts), tile[1]):
                    rows, columns = map(ids, known.answers(batch.queries, candidates))
                    distances = tiles(candidates)
                    if types:
                        barred = types.barred(batch.firsts[:, 1], side, candidates)
                        distances.values[torch.from_numpy(barred).to(first.model.device)] = (
                            torch.inf
                        )
                    for counter in counters:
                        counter.count(distances, candidates, rows, columns)
                    del distances  # or two tiles would exist while the next is made
                is_known = known.contains(batch.triples)
                for counts, counter in zip(ranks, counters, strict=True):
                    counts[:, batch.places, side] += counter.result(is_known)
                progress.update(len(batch.triples))
    return [Ranks(*counts) for counts in ranks]


class RankCounter:
    """Counts, for a batch of triples, the candidates that beat the true answer; a tie is half."""

    def __init__(self, scorer: BatchScorer) -> None:
        self.scorer, self.model, self.batch = scorer, scorer.model, (batch := scorer.batch)
        self.rows = self.model.ids(batch.rows)
        self.truth = scorer.distances(batch.rows, batch.answers)
        # Both are kept apart for the candidates that are known answers too, and for the others.
        self.ahead = self.truth.new_zeros(2, len(batch.triples), dtype=torch.float64)
        self.unsure: tuple[list[Tensor], list[Tensor]] = [], []  # (2, n): triple and candidate

    def count(self, tile: Tile, candidates: range, rows: Tensor, columns: Tensor) -> None:
        """`tile` is the model's. `rows` and `columns` say where the known answers are in it."""
        values, error, power = self.scorer.tile(tile, candidates)
        truth, exact = self.truth**power, error is None
        band = 0 if error is None else finite(error)[self.rows] + ROUNDING * truth.abs()
        low, high = truth - band, truth + band

        # Known answers are most of what beats a good model's, so they leave the tile first.
        cells = columns.add(rows, alpha=len(candidates))
        theirs = values.take(cells)
        self._count_known(rows, columns, candidates.start, theirs, (low, high), exact)
        values.view(-1).index_fill_(0, cells, torch.inf)
        for triples, starts, blocks in _near_blocks(values, self.rows, high):
            self._count_others(triples, candidates.start + starts, blocks, low, high, exact)
        values.view(-1).index_copy_(0, cells, theirs)
        if sum(each.shape[1] for pairs in self.unsure for each in pairs) > 2**16:
            self._rescore_unsure()

    def _count_known(
        self,
        rows: Tensor,
        columns: Tensor,
        start: int,
        values: Tensor,
        band: tuple[Tensor, Tensor],
        exact: bool,
    ) -> None:
        """A query can have thousands, and as many triples, so they are sorted once for all."""
        keys, order = _sortable(rows, values).sort()
        own, (low, high) = self.rows, band
        limits = (own << 32) - 2**31, _sortable(own, low), _sortable(own, high) + 1
        first, ahead, last = torch.searchsorted(keys, torch.stack(limits))
        self.ahead[KNOWN] += ahead - first + (last - ahead) / 2 * exact
        if not exact:
            close = ragged_arange(ahead.cpu().numpy(), (last - ahead).cpu().numpy())
            triples, places = map(self.model.ids, close)
            self.unsure[KNOWN].append(torch.stack([triples, start + columns[order[places]]]))

    def _count_others(
        self,
        triples: Tensor,
        starts: Tensor,
        blocks: Tensor,
        low: Tensor,
        high: Tensor,
        exact: bool,
    ) -> None:
        low, high = low.index_select(0, triples)[:, None], high.index_select(0, triples)[:, None]
        flags = torch.empty_like(blocks)  # floats are ten times faster to sum than booleans
        ahead = torch.lt(blocks, low, out=flags).sum(1)
        close = torch.le(blocks, high, out=flags).sum(1).sub_(ahead)
        self.ahead[OTHERS].scatter_add_(0, triples, ahead.add_(close, alpha=exact / 2).double())
        if not exact:
            (some,) = torch.where(close)
            blocks = blocks.index_select(0, some)
            found, places = torch.where((blocks >= low[some]) & (blocks <= high[some]))
            pairs = triples[some[found]], starts[some[found]] + places
            self.unsure[OTHERS].append(torch.stack(pairs))

    def _rescore_unsure(self) -> None:
        """Score by the formula what the kernel left too close to call."""
        batch, ids = self.batch, self.model.ids
        for ahead, pairs in zip(self.ahead, self.unsure, strict=True):
            if pairs:
                triples, candidates = torch.cat(pairs, 1).cpu().numpy()
                (others,) = np.nonzero(candidates != batch.answers[triples])
                own, gaps = triples[others], self.truth.new_zeros(len(triples))
                theirs = self.scorer.distances(batch.rows[own], candidates[others])
                gaps[ids(others)] = self.truth[ids(own)] - theirs
                ahead.scatter_add_(0, ids(triples), (gaps.sign().double() + 1) / 2)
                pairs.clear()

    def result(self, is_known: np.ndarray) -> np.ndarray:
        """(2, n): the raw and filtered counts. The true answer has tied with itself, which is undone."""
        self._rescore_unsure()
        ahead = self.ahead.cpu().numpy()
        return np.stack([ahead.sum(0) - 0.5, ahead[OTHERS] - 0.5 * ~is_known])


def _sortable(rows: Tensor, values: Tensor) -> Tensor:
    """Integers in the order of (row, value)."""
    bits = (values + 0.0).view(torch.int32)  # the sum makes −0 into 0
    return (rows << 32) + (bits ^ (bits >> 31 & 0x7FFFFFFF))


def _near_blocks(values: Tensor, rows: Tensor, limits: Tensor) -> Iterator[tuple[Tensor, ...]]:
    """Yield (triple, start column, values) for each block of 64 columns whose minimum is at most
    that triple's limit. `rows` and `limits` are (triples,)."""
    whole = values.shape[1] // BLOCK * BLOCK
    if whole:
        least = values[:, :whole].unflatten(1, (-1, BLOCK)).amin(2)
        near, blocks = torch.where(least.index_select(0, rows) <= limits[:, None])
        windows, offsets = values.view(-1).unfold(0, BLOCK, 1), rows * values.shape[1]
        at_once = values.numel() // BLOCK if values.is_cuda else CACHED // BLOCK
        for triples, starts in zip(
            near.split(at_once), (blocks * BLOCK).split(at_once), strict=True
        ):
            yield (
                triples,
                starts,
                windows.index_select(0, offsets.index_select(0, triples) + starts),
            )
    if whole < values.shape[1]:
        triples = torch.arange(len(rows), device=rows.device)
        yield triples, torch.full_like(triples, whole), values[:, whole:].index_select(0, rows)
