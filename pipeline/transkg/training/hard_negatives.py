"""Negatives to fit a head or a calibrator on: a weighted sample that stands for all entities."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from transkg.graph.graph import ANSWER, HEAD, TAIL
from transkg.graph.index import TripleIndex
from transkg.scoring.batches import QueryBatch, query_batches
from transkg.scoring.scorer import Scorer
from transkg.scoring.search import Search

NEGATIVES = 48


class Sample(NamedTuple):
    batch: QueryBatch
    candidates: np.ndarray  # (triples, 1 + negatives): each triple's answer, then its negatives
    log_weights: np.ndarray  # the same shape: the log of how many entities each stands for


def samples(
    scorer: Scorer, triples: np.ndarray, known: TripleIndex, sharpness: float
) -> Iterator[Sample]:
    """Priority samples (Duffield, Lund and Thorup 2007) by exp(−sharpness · distance): the strong
    negatives for certain, and a few of the weak, each weighted to stand for its like."""
    search, random = Search(scorer, 2 * len(triples)), np.random.default_rng(0)
    for side in (HEAD, TAIL):
        for batch in query_batches(scorer, triples, side):
            noise = -random.standard_exponential(known.entities, np.float32) / sharpness
            on_device = torch.from_numpy(noise).to(scorer.model.device)
            keys, negatives = search.top_k(batch, known, NEGATIVES + 1, on_device)
            # The first key that is left out is the threshold that the others had to pass.
            keys, negatives, threshold = keys[:, :-1], negatives[:, :-1], keys[:, -1:]
            with np.errstate(invalid="ignore"):  # a known answer's key is ∞
                log_weights = (sharpness * (keys - noise[negatives] - threshold)).clip(min=0)
            log_weights = np.pad(np.where(np.isfinite(keys), log_weights, -1e4), [(0, 0), (1, 0)])
            yield Sample(batch, np.c_[batch.triples[:, ANSWER[side]], negatives], log_weights)


def standard_deviation(scorer: Scorer) -> float:
    """The unit of a scorer's distances: how much they vary among random triples and some true."""
    graph = scorer.graph
    sizes = len(graph.entities), len(graph.relations), len(graph.entities)
    random = np.random.default_rng(0).integers(sizes, size=(1000, 3))
    triples = np.r_[random, graph.train[:: len(graph.train) // 100 + 1]]
    return float(scorer.distances(triples, TAIL).std()) or 1.0
