"""The path that speaks most for a triple."""

from typing import Any

import numpy as np

from transkg.graph.graph import ANSWER, TAIL, best_of_each
from transkg.graph.index import TripleIndex
from transkg.rules.mining import Rules
from transkg.rules.walk import RuleTrie, walk

LEAST_CONFIDENCE = 0.05  # of a rule that is shown as support

Support = dict[int, list[list[int]]]  # by a triple's row: the triples on its path, head first


def best_paths(
    index: TripleIndex, rules: Rules, trie: RuleTrie, triples: np.ndarray, side: int
) -> Support:
    """The path of the most confident rule that predicts that side of each triple."""
    queries, numbers = index.distinct(index.queries(triples, side))
    asked = numbers * index.entities + triples[:, ANSWER[side]]
    pairs, rows = np.unique(asked, return_inverse=True)
    best, found = np.full(len(pairs), LEAST_CONFIDENCE, np.float32), dict[int, Any]()
    for paths in walk(index, trie, queries, pairs):
        places = np.searchsorted(pairs, paths.pairs(index.entities))
        confidences = rules.confidences[paths.rules]
        winners = best_of_each(places, confidences, 1)
        winners = winners[confidences[winners] > best[places[winners]]]
        best[places[winners]] = confidences[winners]
        steps = rules.relations[paths.rules[winners], 1 : len(paths.visits)]
        visits = np.stack(paths.visits, 1)[winners]
        edges = np.stack([visits[:, :-1], steps % index.relations, visits[:, 1:]], -1)
        edges = np.where((steps >= index.relations)[..., None], edges[..., ::-1], edges)
        edges = edges if side == TAIL else edges[:, ::-1]
        found.update(zip(places[winners].tolist(), edges.tolist(), strict=True))
    return {row: found[pair] for row, pair in enumerate(rows.tolist()) if pair in found}
