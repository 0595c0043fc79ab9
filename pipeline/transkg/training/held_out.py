"""The triples that a re-ranker learns from, each with a scorer that has not seen them.

Valid alone would leave out two cases that users meet, so it is also used in a changed graph:

- A split keeps a triple and its mirror together, so in valid a stated mirror never means a missing
  triple. Where valid has both, one joins train, and the other is asked for.
- Every entity of valid has triples in train. A few lose them, and their vectors, so that only
  their types and words are left.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from transkg.graph.graph import Graph
from transkg.graph.holdout import first_three_quarters
from transkg.graph.index import TripleIndex
from transkg.scoring.scorer import Scorer

TRIPLES, PAIRS = 24_000, 3 * 10**9  # at most so many triples, and triples × entities
CHANGED = 1 / 8  # triples of each of the two cases, at most, for each of valid
NEW = 0.02  # the most of the entities that are made new
LARGE = 5_000_000  # triples, past which the tables of two graphs are too much to hold at once


class HeldOut(NamedTuple):
    scorer: Scorer
    triples: np.ndarray  # (n, 3)
    known: TripleIndex  # true triples, which must not serve as negatives


def from_valid(scorer: Scorer) -> Iterator[HeldOut]:
    graph, model = scorer.graph, scorer.model
    valid = first_three_quarters(graph)
    known = TripleIndex(graph, np.r_[graph.train, valid])
    valid = valid[~scorer.index.contains(valid)]
    most = min(len(valid), TRIPLES, max(1000, PAIRS // len(graph.entities)))
    yield HeldOut(scorer, valid[:most], known)

    asked, mirrors = _mirrored(graph, valid, int(CHANGED * most))
    new = _made_new(scorer, valid, int(CHANGED * most))
    if len(asked) or len(new):
        if len(graph.train) > LARGE:
            _forget_tables(graph, model, *scorer.features)
        train = np.r_[graph.train, mirrors]
        lost = np.isin(train[:, ::2], new).any(1)
        weights = dict(model.weights)
        if model.learnt and len(new):
            weights["entity"] = weights["entity"].clone()
            weights["entity"][model.ids(new)] = weights["entity"].mean(0)
        changed = replace(graph, splits=graph.splits | {"train": train[~lost]})
        of_new = np.random.default_rng(0).permutation(train[lost])[: int(CHANGED * most)]
        moved = scorer.with_model(model.but(graph=changed, weights=weights))
        yield HeldOut(moved, np.r_[asked, of_new], known)


def _forget_tables(*owners: object) -> None:
    """They are made again when next needed."""
    for owner in owners:
        for name in list(vars(owner)):
            if isinstance(getattr(type(owner), name, None), cached_property):
                del vars(owner)[name]


def _mirrored(graph: Graph, valid: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """One triple each of some entity pairs that valid links more than once, and their others."""
    valid = valid[np.sort(np.unique(graph.keys(valid), return_index=True)[1])]
    pairs = graph.pairs(valid)
    _, firsts, counts = np.unique(pairs, return_index=True, return_counts=True)
    asked = np.sort(firsts[counts > 1])[:most]
    return valid[asked], np.delete(valid, asked, 0)[np.isin(np.delete(pairs, asked), pairs[asked])]


def _made_new(scorer: Scorer, valid: np.ndarray, triples: int) -> np.ndarray:
    """Entities with a description and no more than the usual degree, with about so many triples."""
    graph, degrees = scorer.graph, scorer.index.degrees
    described = np.array(list(map(bool, graph.texts()[1]))) & scorer.model.settings.text
    (usual,) = np.nonzero(described & (degrees > 0) & (degrees <= np.median(degrees)))
    chosen = np.random.default_rng(0).permutation(usual)[: int(NEW * len(degrees))]
    return chosen[degrees[chosen].cumsum() <= triples]
