"""Rules with constants, such as: whoever was born in Paris speaks French."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from transkg.graph.index import Queries, TripleIndex
from transkg.scoring.feature import Feature
from transkg.scoring.groups import with_anchors, with_answers
from transkg.scoring.traits import STATISTICS, Traits


class Constants(Feature):
    """A trait is a query that an entity answers, such as (?, bornIn, Paris)."""

    columns = tuple(
        f"{end}'s triples: {each}" for end in ("candidate", "anchor") for each in STATISTICS
    )

    @cached_property
    def traits(self) -> Traits:
        _, _, sizes, answers = self.model.index.adjacency
        return Traits(answers, np.arange(len(sizes)).repeat(sizes), self.model.index.entities)

    def values(self, index: TripleIndex, queries: Queries, candidates: np.ndarray) -> Sequence[Any]:
        comparisons = (each(index, queries, candidates) for each in (with_answers, with_anchors))
        # A group is a query's answers, and so is itself the trait that the triple would give.
        return [x for each in comparisons for x in self.traits.confidences(each, each.groups)]
