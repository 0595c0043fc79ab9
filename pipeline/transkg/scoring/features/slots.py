"""Rules over the slots that an entity fills, such as: whatever has a mayor can be a capital.

They do the work of types on a graph that states none.
"""

from collections.abc import Sequence

import numpy as np

from transkg.graph.index import Queries, TripleIndex
from transkg.scoring.traits import TraitFeature, Traits, trait_columns


class Slots(TraitFeature):
    columns = trait_columns("slots")

    def find_traits(self) -> Traits:
        index = self.model.index
        return Traits(*index.queries_of(index.adjacency.keys), index.entities)

    def lost_traits(
        self, index: TripleIndex, queries: Queries, candidates: np.ndarray
    ) -> Sequence[np.ndarray]:
        stated = index.is_answer(queries, candidates)
        return [
            np.where(stated & (index.answer_counts(each) == 1), each.relations, -1)
            for each in (Queries(candidates, index.inverse(queries.relations)), queries)
        ]
