"""The thing that scores: a model, features, a head and a re-ranker over them, and a calibrator."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from transkg.graph.graph import HEAD, TAIL, Graph, unique
from transkg.graph.index import TripleIndex
from transkg.models.base.model import Kernel, Model, Scan, Tiles
from transkg.models.kernels.choice import kernel_of
from transkg.rules.support import Support
from transkg.scoring.batch_scorer import BatchScorer, finite
from transkg.scoring.batches import QueryBatch, query_batches
from transkg.scoring.calibrator import Calibrator
from transkg.scoring.feature import Feature, SparseAmounts
from transkg.scoring.heads import Head
from transkg.scoring.network import Network
from transkg.scoring.shortlist import Shortlist

AT_ONCE = 4096  # queries whose features are held together
KEPT_PAIRS = 2**27  # of a batch, whose distances by the model are kept for a second look


@dataclass(frozen=True, eq=False)
class Scorer:
    """Nothing changes a scorer once it is fitted, so threads can share one.

    Triples are (n, 3) arrays of ids. A distance is lower, and a score higher, the more plausible a
    triple is. Features read the triples of `graph.train`.
    """

    model: Model
    features: tuple[Feature, ...] = ()
    head: Head | None = None  # without one, the distance is the model's
    calibrator: Calibrator | None = None
    reranker: Network | None = None  # corrects the head's distances of each query's shortlist

    def on(self, graph: Graph) -> Self:
        """The same weights on other triples. The graph must number its entities and relations alike."""
        return self.with_model(self.model.but(graph=graph))

    def with_model(self, model: Model) -> Self:
        return replace(self, model=model, features=tuple(each.on(model) for each in self.features))

    @cached_property
    def first_stage(self) -> Scorer:
        """Without the re-ranker. Its scores are on the same scale, and need no search."""
        return replace(self, reranker=None) if self.reranker else self

    @property
    def graph(self) -> Graph:
        return self.model.graph

    @property
    def index(self) -> TripleIndex:
        """Of train."""
        return self.model.index

    @cached_property
    def known(self) -> TripleIndex:
        """Of train, valid and test."""
        return TripleIndex(self.graph, self.graph.known)

    @cached_property
    def kernel(self) -> Kernel:
        return kernel_of(self.model)

    @cached_property
    def kept_scan(self) -> Scan:
        """For queries that come a few at a time."""
        return self.kernel.scan(1)

    def tiles(self, scan: Scan, batch: QueryBatch, again: bool = False) -> Tiles:
        """The model's distances for a batch. They are kept if they fit, and will be asked for `again`."""
        tiles = scan(self.model.ids(batch.firsts), batch.side)
        fits = len(batch.firsts) * self.index.entities <= KEPT_PAIRS
        return cache(tiles) if fits and (again or self.reranker) else tiles

    def for_batch(self, batch: QueryBatch, tiles: Tiles) -> BatchScorer:
        """Ready to score any candidate of these queries."""
        ready = BatchScorer(self.model, self.features, self.head, batch)
        if self.reranker:
            shortlist = Shortlist(ready, tiles)
            height, width = shortlist.listed.shape
            rows, places = np.arange(height), np.tile(np.arange(width), (height, 1))
            pairs = (rows[:, None] * self.index.entities + shortlist.candidates)[shortlist.listed]
            amounts = self._corrections(shortlist, rows, places)[shortlist.listed]
            order = pairs.argsort()
            ready.corrections = SparseAmounts(
                pairs[order], amounts[order], self.index.entities, Tensor.sub_
            )
        return ready

    def shortlists(self, triples: np.ndarray, side: int) -> Iterator[tuple[Shortlist, np.ndarray]]:
        """For each batch of the triples: its shortlist, and their answers' places on it, or -1."""
        scan = self.kept_scan if len(triples) < AT_ONCE else self.kernel.scan(len(triples))
        for batch in query_batches(self.model, triples, side):
            stage = BatchScorer(self.model, self.features, self.head, batch)
            shortlist = Shortlist(stage, self.first_stage.tiles(scan, batch))
            yield shortlist, shortlist.places_of(batch.rows, batch.answers)

    def _corrections(
        self, shortlist: Shortlist, rows: np.ndarray, places: np.ndarray
    ) -> np.ndarray:
        assert self.reranker
        inputs = shortlist.inputs(self.features, rows, places)
        return self.reranker.outputs(inputs, shortlist.stage.batch.queries.relations[rows])

    def distances(self, triples: np.ndarray, side: int) -> Tensor:
        """(n,): the exact distances, when `side` is asked for."""
        distances = self.model.distances(self.model.ids(triples), side)
        if self.head is None:
            return distances
        # A triple of train is on no shortlist, and so needs no search.
        searched = ~self.index.contains(triples) if self.reranker else np.zeros(len(triples), bool)
        for chosen, combine in ((~searched, self._combined), (searched, self._reranked)):
            if chosen.any():
                rows = self.model.ids(np.flatnonzero(chosen))
                distances[rows] = combine(triples[chosen], side, distances[rows])
        return distances

    def _combined(self, triples: np.ndarray, side: int, distances: Tensor) -> Tensor:
        """The first stage's distances, in place of the model's."""

        def stage_for(batch: QueryBatch) -> BatchScorer:
            wanted = unique(batch.rows * self.index.entities + batch.answers)
            return BatchScorer(self.model, self.features, self.head, batch, wanted)

        batches = list(query_batches(self.model, triples, side, AT_ONCE))
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:  # numpy works on one core
            for stage in (pool.map if len(batches) > 1 else map)(stage_for, batches):
                batch, own = stage.batch, self.model.ids(stage.batch.places)
                distances[own] = stage.distances(batch.rows, batch.answers, distances[own])
        return distances

    def _reranked(self, triples: np.ndarray, side: int, distances: Tensor) -> Tensor:
        """The final distances, in place of the model's."""
        for shortlist, places in self.shortlists(triples, side):
            batch, listed = shortlist.stage.batch, places >= 0
            own, amounts = self.model.ids(batch.places), np.zeros(len(places), np.float32)
            amounts[listed] = self._corrections(
                shortlist, batch.rows[listed], places[listed, None]
            )[:, 0]
            first = shortlist.stage.distances(batch.rows, batch.answers, distances[own])
            distances[own] = first - torch.from_numpy(amounts).to(first)
        return distances

    def scores(self, triples: np.ndarray, side: int | None = None) -> np.ndarray:
        """(n,): minus the distances. With no side asked for, the mean of the two."""
        both = [HEAD, TAIL] if self.model.sided or self.model.settings.evidence else [TAIL]
        each = [self.distances(triples, one) for one in (both if side is None else [side])]
        return 0 - finite(torch.stack(each).mean(0)).cpu().numpy()  # a plain minus would give −0

    def support(self, triples: np.ndarray) -> Support:
        """For those triples that have one, the best path of train that speaks for them."""
        found: Support = {}
        for side in (HEAD, TAIL):
            (rows,) = np.nonzero(self.index.functional_sides[triples[:, 1]] == side)
            for feature in reversed(self.features) if len(rows) else ():
                paths = feature.support(self.index, triples[rows], side)
                found |= {int(rows[row]): path for row, path in paths.items()}
        return found

    def __reduce__(self) -> tuple[Any, ...]:
        return Scorer, (self.model, self.features, self.head, self.calibrator, self.reranker)
