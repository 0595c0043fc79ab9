"""How closely the anchor and the candidate are linked, by any relations in either direction."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from transkg.compiling.loops import loop
from transkg.graph.index import Queries, TripleIndex
from transkg.graph.lists import Lists, bounded_lists
from transkg.scoring.feature import Feature

MOST_NEIGHBOURS = 128  # of one entity, that a walk goes on to


class Links(Feature):
    columns = (
        "triples between the two",
        "common neighbours",
        "walks of two steps",
        "walks of three steps",
    )
    about = "the links and the neighbours that the two entities share"

    @cached_property
    def neighbours(self) -> Lists:
        entities, keys = self.model.index.entities, self.model.index.keys
        anchors, answers = np.divmod(keys % entities**2, entities)
        return bounded_lists(anchors, answers, entities, MOST_NEIGHBOURS)

    def values(self, index: TripleIndex, queries: Queries, candidates: np.ndarray) -> Sequence[Any]:
        stated = index.is_answer(queries, candidates)
        links = index.links(queries.anchors, candidates)[1] - stated
        return [links, *_walks(self.neighbours, queries.anchors, candidates, stated & (links == 0))]


@loop(fastmath=True, error_model="numpy")
def _walks(
    neighbours: Lists, anchors: np.ndarray, candidates: np.ndarray, apart: np.ndarray
) -> np.ndarray:
    """(3, n). A walk counts for less the higher the degrees of the entities that it passes.

    The first two steps are taken once for each run of pairs that have the same anchor. `apart`
    marks the pairs that only the triple asked about links, which no walk may use.
    """
    starts, items, degrees = neighbours
    values = np.zeros((3, len(anchors)), np.float32)
    common, walks = np.zeros(len(degrees), np.int32), np.zeros(len(degrees), np.float32)
    row = 0
    while row < len(anchors):
        anchor = anchors[row]
        firsts = items[starts[anchor] : starts[anchor + 1]]
        for first in firsts:
            for place in range(starts[first], starts[first + 1]):
                common[items[place]] += 1
                walks[items[place]] += 1 / degrees[first]
        common[anchor] = walks[anchor] = 0

        while row < len(anchors) and anchors[row] == anchor:
            candidate, three = candidates[row], 0.0
            own = 1 / degrees[candidate] if apart[row] and candidate in firsts else 0.0
            for place in range(starts[candidate], starts[candidate + 1]):
                three += max(0.0, walks[items[place]] - own) / degrees[items[place]]
            three *= max(1, degrees[candidate] / MOST_NEIGHBOURS)
            values[0, row], values[1, row] = common[candidate], walks[candidate]
            values[2, row] = three
            row += 1

        for first in firsts:
            for place in range(starts[first], starts[first + 1]):
                common[items[place]] = walks[items[place]] = 0
    return values
