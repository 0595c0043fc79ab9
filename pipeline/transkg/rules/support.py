"""The paths that speak for a triple."""

import numpy as np

from transkg.graph.graph import ANSWER, TAIL, best_of_each
from transkg.graph.index import TripleIndex
from transkg.rules.mining import Rules
from transkg.rules.walk import Paths, RuleTrie, walk

LEAST_CONFIDENCE = 0.05  # of a rule that is shown as support

Path = list[list[int]]  # its triples, from the head's to the tail's
Support = dict[int, Path]  # by a triple's row


def best_paths(
    index: TripleIndex, rules: Rules, trie: RuleTrie, triples: np.ndarray, side: int
) -> Support:
    """The path of the most confident rule that predicts that side of each triple."""
    queries, numbers = index.distinct(index.queries(triples, side))
    asked = numbers * index.entities + triples[:, ANSWER[side]]
    pairs, rows = np.unique(asked, return_inverse=True)
    found: dict[int, Path] = {}
    for paths in walk(index, trie, queries, pairs):
        confidences = rules.confidences[paths.rules]
        best = best_of_each(paths.pairs, confidences, 1)
        paths = Paths(*(each[best[confidences[best] > LEAST_CONFIDENCE]] for each in paths))
        spelt = triples_on(index, rules, queries.anchors, paths, side)
        found.update(zip(pairs.searchsorted(paths.pairs).tolist(), spelt, strict=True))
    return {row: found[pair] for row, pair in enumerate(rows.tolist()) if pair in found}


def triples_on(
    index: TripleIndex, rules: Rules, anchors: np.ndarray, paths: Paths, side: int
) -> list[Path]:
    """For paths that were walked from these anchors, in search of that side."""
    steps, (numbers, ends) = (
        rules.relations[paths.rules, 1:],
        np.divmod(paths.pairs, index.entities),
    )
    visits, lengths = np.c_[anchors[numbers], paths.between, ends], (steps >= 0).sum(1)
    visits[np.arange(len(ends)), lengths] = ends
    triples = np.stack([visits[:, :-1], steps % index.relations, visits[:, 1:]], -1)
    triples = np.where((steps >= index.relations)[..., None], triples[..., ::-1], triples)
    own = zip(triples.tolist(), lengths.tolist(), strict=True)
    return [path[:length][:: 1 if side == TAIL else -1] for path, length in own]
