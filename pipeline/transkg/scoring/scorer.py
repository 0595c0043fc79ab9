"""The thing that scores: a model, features, a head that combines them, and a calibrator."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from transkg.errors import NotFinite
from transkg.graph.graph import ANSWER, HEAD, TAIL, Graph
from transkg.graph.index import Queries, TripleIndex
from transkg.models.base.model import Kernel, Model, Scan, Tile
from transkg.models.kernels.choice import kernel_of
from transkg.rules.support import Support
from transkg.scoring.calibrator import Calibrator
from transkg.scoring.feature import Feature
from transkg.scoring.heads import Head

AT_ONCE = 4096  # queries whose features are held together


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

    def on(self, graph: Graph) -> Self:
        """The same weights on other triples. The graph must number its entities and relations alike."""
        return replace(self, model=self.model.but(graph=graph))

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
    def single_scan(self) -> Scan:
        """For queries that come one at a time."""
        return self.kernel.scan(1)

    def distances(self, triples: np.ndarray, side: int) -> Tensor:
        """(n,): the exact distances, when `side` is asked for."""
        distances = self.model.distances(self.model.ids(triples), side)
        if self.head is None or not len(triples):
            return distances
        queries, candidates = self.index.queries(triples, side), triples[:, ANSWER[side]]
        keys = self.index.query_keys(queries)
        order = keys.argsort()
        firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        batches = np.split(order, firsts[AT_ONCE::AT_ONCE])

        def cached(rows: np.ndarray) -> FeatureCache:
            return FeatureCache(self, queries.take(rows), candidates[rows])

        with ThreadPoolExecutor(torch.get_num_threads()) as pool:  # numpy works on one core
            caches = (pool.map if len(batches) > 1 else map)(cached, batches)
            for rows, cache in zip(batches, caches, strict=True):
                own = self.model.ids(rows)
                distances[own] = cache.pairs(distances[own], np.arange(len(rows)), candidates[rows])
        return distances

    def scores(self, triples: np.ndarray, side: int | None = None) -> np.ndarray:
        """(n,): minus the distances. With no side asked for, the mean of the two."""
        both = [HEAD, TAIL] if self.model.sided or self.model.settings.evidence else [TAIL]
        each = [self.distances(triples, one) for one in (both if side is None else [side])]
        return 0 - finite(torch.stack(each).mean(0)).cpu().numpy()  # a plain minus would give −0

    def logits(
        self, triples: np.ndarray, side: int, scores: np.ndarray | None = None
    ) -> np.ndarray:
        """(n,): of the probability that each triple's `side` answers its query."""
        assert self.calibrator
        scores = self.scores(triples, side) if scores is None else scores
        return self.calibrator.logits(self.index, triples, side, scores)

    def relation_logits(self, triples: np.ndarray) -> np.ndarray:
        """(n,): of the probability that each triple's relation is what links its two entities."""
        assert self.calibrator
        logits = np.stack([self.logits(triples, side) for side in (HEAD, TAIL)])
        return self.calibrator.relation_logits(triples[:, 1], logits)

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
        return Scorer, (self.model, self.features, self.head, self.calibrator)  # and no cache


class FeatureCache:
    """A scorer's features for a batch of queries, ready to combine with the model's distances.

    With `only`, each query will be scored with that one candidate.
    """

    def __init__(self, scorer: Scorer, queries: Queries, only: np.ndarray | None = None) -> None:
        head, features = scorer.head, scorer.features
        self.terms = [
            feature.term(scorer.index, queries, combiner, only)
            for feature, combiner in zip(
                features, head.combiners(features) if head else [], strict=True
            )
        ]
        scales = head.scales(queries.relations) if head else None
        self.scales = None if scales is None else torch.from_numpy(scales).to(scorer.model.device)
        self.has_head = head is not None

    def pairs(self, distances: Tensor, rows: np.ndarray, candidates: np.ndarray) -> Tensor:
        """(n,): from the model's distances of some candidates, each for the query in that row."""
        combined = distances.clone() if self.scales is None else distances * self.scales[rows]
        for term in self.terms:
            term.apply_to_pairs(combined, rows, candidates)
        return combined

    def tile(self, tile: Tile, candidates: range) -> Tile:
        """From the model's tile, which stays as it is. The queries must be in order of relation."""
        if not self.has_head:
            return tile
        values, error, _ = tile.rooted()
        if self.scales is not None:
            values.mul_(self.scales[:, None])
            error = None if error is None else error * self.scales
        for term in self.terms:
            term.apply_to_tile(values, candidates)
        return Tile(values, error)


def finite(distances: Tensor) -> Tensor:
    if not distances.isfinite().all():
        raise NotFinite
    return distances
