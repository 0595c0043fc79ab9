"""How many triples the anchor and the candidate already have, such as a country's capitals."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from transkg.graph.index import Queries, TripleIndex
from transkg.scoring.feature import Feature


class Counts(Feature):
    columns = (
        "answers that the query has",
        "anchor's degree",
        "anchor's count in the opposite slot",
        "candidate's count in the opposite slot",
    )
    counts_itself = True

    def values(self, index: TripleIndex, queries: Queries, candidates: np.ndarray) -> Sequence[Any]:
        anchors, relations = queries
        return [
            index.answer_counts(queries),
            index.degrees[anchors],
            index.answer_counts(Queries(anchors, index.inverse(relations))),
            index.answer_counts(Queries(candidates, relations)),
        ]
