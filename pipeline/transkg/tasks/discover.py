"""The most probable missing triples of the whole graph.

Not every query can be asked, so those most likely to lack an answer are. Their best answers form a
pool. The triples of valid in that pool then show how the probability of being true follows from
the scorer's view of both ends, and from how likely the query was to lack an answer.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from transkg.errors import InputError
from transkg.graph.graph import HEAD, TAIL, best_of_each
from transkg.graph.index import Queries, TripleIndex
from transkg.graph.statistics import single_valued
from transkg.progress import bar
from transkg.scoring.batches import query_batches
from transkg.scoring.regression import fit_logistic
from transkg.scoring.scorer import Scorer
from transkg.scoring.search import Search
from transkg.tasks.answers import Answers, best_new, left_out

QUERIES, PAIRS = 150_000, 10**10  # at most so many queries, and queries × entities
ANSWERS = 2  # of each query, for the pool
SINGLE = 2  # values on average, on the functional side. DBpedia's birthplaces average 1.6
FINALISTS = 100_000  # of the pool, whose other side is scored too
RERANKED = 20_000  # finalists, if each needs a search for its shortlists


class Pool(NamedTuple):
    """Triples that train lacks."""

    triples: np.ndarray  # (n, 3)
    sides: np.ndarray  # (n,): the side that was asked for
    logits: np.ndarray  # (n,): of that side
    log_odds: np.ndarray  # (n,): that its query lacks an answer


@torch.inference_mode(False)
def discover(scorer: Scorer, k: int, known: str, per_relation: int | None) -> Answers:
    graph, excluded = scorer.graph, left_out(scorer, known)
    if known == "none":
        raise InputError("discover lists only triples that train lacks; known must be all or train")
    if not len(graph.splits["valid"]):
        raise InputError("discover needs a model that was trained with valid triples")
    size = RERANKED if scorer.reranker else FINALISTS
    triples, sides, own, log_odds = _pool(scorer.first_stage, size)
    other = np.empty(len(triples), np.float32)
    for side in (HEAD, TAIL):
        other[sides != side] = scorer.logits(triples[sides != side], side)
        if scorer.reranker:
            own[sides == side] = scorer.logits(triples[sides == side], side)
    inputs = np.c_[own, log_odds, other, np.full(len(triples), 9)].astype(np.float32) / 3

    # Test's triples are in the pool too, unlabelled: even a certain one is valid's only so often.
    share = len(graph.splits["valid"]) / (len(graph.known) - len(graph.train))
    labels, relations = graph.within(triples, graph.splits["valid"]), triples[:, 1]
    weights = fit_logistic(relations, len(graph.relations), inputs, labels, 3, propensity=share)
    logits = (weights[relations] * inputs).sum(1)

    order = np.argsort(-logits, kind="stable")
    order = order[~excluded.contains(triples[order])]
    order = order[_without_second_values(scorer, triples[order], excluded)]
    capped = best_of_each(relations[order], logits[order], per_relation or max(10, k // 5))
    best = order[np.sort(capped)[:k]]
    return Answers(triples[best], scorer.scores(triples[best]), logits[best], {})


def _pool(scorer: Scorer, size: int) -> Pool:
    index = scorer.index
    asked = np.arange(index.relations) + index.relations * (index.functional_sides == HEAD)
    queries, odds = open_queries(index, asked, min(QUERIES, max(1000, PAIRS // index.entities)))
    log_odds = pd.Series(np.log(odds), index.query_keys(queries))
    as_triples = np.c_[queries.anchors, queries.relations % index.relations, queries.anchors]
    search, pools = Search(scorer, len(odds)), []
    with bar("discover", len(odds), " queries") as progress:
        for side in (HEAD, TAIL):
            own, found = (queries.relations >= index.relations) == (side == HEAD), [as_triples[:0]]
            for batch in query_batches(scorer.model, as_triples[own], side):
                found.append(best_new(search, batch, index, ANSWERS)[0])
                progress.update(len(batch.triples))
            triples = np.concatenate(found)
            keys, logits = (
                index.query_keys(index.queries(triples, side)),
                scorer.logits(triples, side),
            )
            pools.append((triples, np.full(len(triples), side), logits, log_odds[keys].to_numpy()))
    pool = Pool(*map(np.concatenate, zip(*pools, strict=True)))
    finalists = np.argsort(-(pool.logits + pool.log_odds), kind="stable")[:size]
    return Pool(*(each[finalists] for each in pool))


def open_queries(index: TripleIndex, asked: np.ndarray, count: int) -> tuple[Queries, np.ndarray]:
    """Of these directed relations, the queries with the best odds, up to a factor, of lacking an answer.

    If triples go missing at random, an entity seen with n answers has lost one in proportion to
    (n + 1) N(n + 1) / N(n), where N counts such entities (Robbins 1956). For n = 0, N counts those
    that share with it its most telling relation: few who have a birthplace lack a nationality.
    """
    anchors, relations = index.queries_of(index.adjacency.keys)
    has = sparse.csr_array(
        (np.ones(len(anchors), np.float32), (anchors, relations)),
        (index.entities, 2 * index.relations),
    )
    together, sizes = sparse.csr_array(has.T @ has), index.anchor_counts
    (linked,) = np.diff(has.indptr).nonzero()
    best = np.zeros((0, 3))
    for relation in asked:
        both = together[[relation]].toarray()[0]
        odds = np.zeros(index.entities)
        odds[linked] = np.maximum.reduceat(
            (both / (sizes - both + 3))[has.indices], has.indptr[linked]
        )
        own = slice(*np.searchsorted(relations, [relation, relation + 1]))
        answers = index.adjacency.sizes[own]
        seen = np.bincount(answers, minlength=answers.max(initial=0) + 2)
        odds[anchors[own]] = (
            (answers + 1) * (seen[answers + 1] + (answers > 2)) / (seen[answers] + 1)
        )
        (open_,) = np.nonzero(odds > (best[:, 2].min() if len(best) == count else 0))
        best = np.r_[best, np.c_[open_, np.full(len(open_), relation), odds[open_]]]
        if len(best) > count:
            best = best[np.argpartition(-best[:, 2], count - 1)[:count]]
    return Queries(*best[:, :2].astype(np.int64).T), best[:, 2]


def _without_second_values(scorer: Scorer, triples: np.ndarray, stated: TripleIndex) -> np.ndarray:
    """Which triples, best first, give no second value where a relation has one as a rule."""
    index, kept = scorer.index, np.ones(len(triples), bool)
    functional = index.functional_sides[:, None] == (HEAD, TAIL)
    single = single_valued(scorer.graph) | (functional & single_valued(scorer.graph, SINGLE))
    for side in (HEAD, TAIL):
        answered = stated.answer_counts(index.queries(triples, side)) > 0
        kept &= ~(single[triples[:, 1], side] & answered)
    for side in (HEAD, TAIL):
        keys = pd.Series(index.query_keys(index.queries(triples[kept], side)))
        kept[kept] = ~(keys.duplicated().to_numpy() & single[triples[kept, 1], side])
    return kept
