"""What a calibrator is fitted on: triples of valid, and unstated ones drawn at known rates.

No query is chosen for having an answer in valid, or the probabilities would carry that condition.
"""

from typing import NamedTuple

import numpy as np

from transkg.graph.graph import among, unique
from transkg.graph.holdout import shuffled
from transkg.graph.index import Queries
from transkg.graph.lookalikes import lookalikes
from transkg.graph.mirrors import MIRRORED
from transkg.scoring.context import Context
from transkg.scoring.query_draw import QueryDraw
from transkg.scoring.search import best_answers

TRIPLES, PAIRS = 20_000, 10**9  # at most so many of valid, and triples × entities
QUERIES = 3  # that are drawn for each of those triples, and at most half as many for the most
BEST = 5  # candidates of each query, by the first stage
OTHERS = 2  # drawn by how often they fill the slot; one more is any filler, and one any entity


class Candidates(NamedTuple):
    triples: np.ndarray  # (n, 3)
    positive: np.ndarray  # (n,): true for a triple that was taken for being true
    # (n,): the log of how much likelier a triple is to be taken if it is in valid than if it is not
    log_ratios: np.ndarray
    best: np.ndarray  # (n,): whether it is one of the best of a query that was drawn


def candidates(context: Context) -> Candidates:
    graph, index, random = context.graph, context.index, np.random.default_rng(0)
    valid = shuffled(graph, "valid")
    valid = valid[~index.contains(valid)]
    true = valid[: (most := min(TRIPLES, max(1000, PAIRS // index.entities)))]
    share, true = (
        max(1, len(true)) / max(1, len(valid)),
        np.r_[true, _mirrored(context, valid, len(true))],
    )
    draw = QueryDraw(context, QUERIES * min(max(1000, len(true)), most // 2))

    own = context.queries(true)[0]
    searched = index.queries_of(
        unique(np.r_[index.query_keys(own), index.query_keys(draw.queries)])
    )
    rows, best, _ = best_answers(context.scorer.first_stage, searched, index, BEST)
    were_drawn = among(index.query_keys(searched), index.query_keys(draw.queries))
    drawn, others = best[were_drawn[rows]], _others(context, draw.queries, random)
    triples = np.r_[true, drawn, others[~index.contains(others)]]

    queries, answers = context.queries(triples)
    inverse, places = index.inverse(queries.relations), np.arange(len(triples)) - len(true)
    # The triples that are hidden one at a time are in train, so no search can have found them.
    in_best = graph.within(triples, best) | index.contains(triples)
    counts = index.answer_counts(Queries(answers, inverse))
    rates = (
        in_best
        + OTHERS * counts / context.mirrors.sizes[triples[:, 1]].clip(min=1)
        + (counts > 0) / index.anchor_counts[inverse].clip(min=1)
        + 1 / index.entities
    )
    log_ratios = np.log(share / (rates * draw.rates(queries)).clip(min=1e-30)).astype(np.float32)
    return Candidates(triples, places < 0, log_ratios, (places >= 0) & (places < len(drawn)))


def _others(context: Context, queries: Queries, random: np.random.Generator) -> np.ndarray:
    index = context.index
    found = [
        *(index.random_answers(queries.relations, random) for _ in range(OTHERS)),
        index.random_fillers(queries.relations, random),
        random.integers(index.entities, size=len(queries.anchors)),
    ]
    return np.concatenate([index.triples(queries, each) for each in found])


def _mirrored(context: Context, valid: np.ndarray, taken: int) -> np.ndarray:
    """Triples of train to stand for a missing mirror, as many as valid would have of their relations.

    A split that keeps a triple and its mirror together leaves valid none.
    """
    graph, mirrors = context.graph, context.mirrors
    grouped = np.unique(lookalikes(graph, graph.distinct(graph.train)).relations)
    linked = mirrors.linked(valid, np.zeros(len(valid), bool)).best_odds >= MIRRORED
    grouped = np.setdiff1d(grouped, valid[linked, 1])
    train = shuffled(graph, "train")[:taken]
    train = train[np.isin(train[:, 1], grouped)]
    return train[mirrors.linked(train, np.ones(len(train), bool)).best_odds >= MIRRORED]
