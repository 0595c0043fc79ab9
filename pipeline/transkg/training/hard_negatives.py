"""Negatives to fit a head or a calibrator on: a weighted sample that stands for all entities."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from transkg.graph.graph import HEAD, TAIL
from transkg.graph.index import TripleIndex
from transkg.scoring.batches import QueryBatch, query_batches
from transkg.scoring.scorer import Scorer
from transkg.scoring.search import Search

NEGATIVES = 48


class Sample(NamedTuple):
    batch: QueryBatch
    candidates: np.ndarray  # (triples, 1 + negatives): each triple's answer, then its negatives
    distances: np.ndarray  # (triples, negatives)
    log_weights: np.ndarray  # as the candidates: the log of how many entities each stands for


def samples(
    scorer: Scorer, triples: np.ndarray, known: TripleIndex, sharpness: float
) -> Iterator[Sample]:
    """Priority samples (Duffield, Lund and Thorup 2007) by exp(−sharpness · distance): the strong
    negatives for certain, and a few of the weak, each weighted to stand for its like."""
    search, random = Search(scorer, 2 * len(triples)), np.random.default_rng(0)
    for side in (HEAD, TAIL):
        for batch in query_batches(scorer.model, triples, side):
            noise = -random.standard_exponential(known.entities, np.float32) / sharpness
            on_device = torch.from_numpy(noise).to(scorer.model.device)
            distances, negatives = search.top_k(batch, known, NEGATIVES + 1, on_device)
            # The first candidate that is left out sets the threshold that the others had to pass.
            threshold = distances[:, -1:] + noise[negatives[:, -1:]]
            distances, negatives = distances[:, :-1], negatives[:, :-1]
            with np.errstate(invalid="ignore"):  # a known answer's distance is ∞
                log_weights = (sharpness * (distances - threshold)).clip(min=0)
            usable = np.isfinite(distances)
            log_weights = np.pad(np.where(usable, log_weights, -1e4), [(0, 0), (1, 0)])
            candidates = np.c_[batch.answers, negatives]
            yield Sample(batch, candidates, np.where(usable, distances, 0), log_weights)


def standard_deviation(scorer: Scorer) -> float:
    """The unit of a scorer's distances: how much they vary among random triples and some true."""
    graph = scorer.graph
    sizes = len(graph.entities), len(graph.relations), len(graph.entities)
    random = np.random.default_rng(0).integers(sizes, size=(1000, 3))
    triples = np.r_[random, graph.train[:: len(graph.train) // 100 + 1]]
    return float(scorer.first_stage.distances(triples, TAIL).std()) or 1.0
