"""How likely a candidate is for the relation asked, whatever the anchor."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from torch import Tensor

from transkg.graph.index import Queries, TripleIndex
from transkg.scoring.feature import Combiner, Feature, Term


class Priors(Feature):
    columns = ("seen in the slot", "count in the slot", "degree")
    first_stage_columns, counts_itself = len(columns), True

    @cached_property
    def log_degrees(self) -> np.ndarray:
        # An entity that train lacks must be in valid or test, and it would be unfair to learn that.
        return np.log(self.model.index.degrees.clip(min=1), dtype=np.float32)

    def values(self, index: TripleIndex, queries: Queries, candidates: np.ndarray) -> Sequence[Any]:
        counts = index.answer_counts(Queries(candidates, index.inverse(queries.relations)))
        return [counts > 0, np.log(counts + 1, dtype=np.float32), self.log_degrees[candidates]]

    def term(self, queries: Queries, combiner: Combiner, wanted: np.ndarray | None) -> Term:
        return _OncePerRelation(self, queries, combiner)


class _OncePerRelation(Term):
    feature: Priors

    def apply_to_tile(self, distances: Tensor, candidates: range) -> None:
        index = self.feature.model.index
        relations, sizes = np.unique(self.queries.relations, return_counts=True)
        counts = index.answer_count_grid(index.inverse(relations), candidates)
        degrees = self.feature.log_degrees[candidates.start : candidates.stop]
        values = [counts > 0, np.log(counts + 1, dtype=np.float32), degrees]
        amounts = self.combiner.tensor(values, relations[:, None], distances)
        for rows, each in zip(distances.split(sizes.tolist()), amounts, strict=True):
            self.combiner.apply(rows, each)
