"""Sets a candidate or an anchor against a group of entities, for features that compare the two.

For the query (Lyon, twinnedWith, ?) and the candidate Leipzig, there are three such comparisons.
"""

from typing import NamedTuple

import numpy as np

from transkg.graph.index import Queries, TripleIndex
from transkg.graph.lists import Lists


class Comparison(NamedTuple):
    members: Lists  # of every group
    groups: np.ndarray  # (n,): each pair's group, or -1 if that is empty
    entities: np.ndarray  # (n,): the entity to set against it

    def order(self) -> np.ndarray:
        """The pairs that have a group, with those of one group together."""
        (rows,) = np.nonzero(self.groups >= 0)
        return rows[self.groups[rows].argsort()]


def with_answers(index: TripleIndex, queries: Queries, candidates: np.ndarray) -> Comparison:
    """Leipzig, against Lyon's known twins."""
    return Comparison(index.answer_lists, index.find(queries)[0], candidates)


def with_anchors(index: TripleIndex, queries: Queries, candidates: np.ndarray) -> Comparison:
    """Lyon, against those that are known to be twinned with Leipzig."""
    return with_answers(
        index, Queries(candidates, index.inverse(queries.relations)), queries.anchors
    )


def with_slot(index: TripleIndex, queries: Queries, candidates: np.ndarray) -> Comparison:
    """Leipzig, against all that anything is twinned with."""
    return Comparison(index.filler_lists, queries.relations, candidates)
