"""The paths from the anchor to the candidate that follow a mined rule."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from transkg.graph.graph import Graph
from transkg.graph.index import Queries, TripleIndex
from transkg.models.base.model import Model
from transkg.rules.mining import Rules, mine_rules
from transkg.rules.support import Support, best_paths
from transkg.rules.walk import RuleTrie, count_paths
from transkg.scoring.feature import SparseFeature, Tables
from transkg.settings.base import Integer
from transkg.settings.run import RunSettings

LENGTHS = ("one step", "two steps", "more steps")


class Paths(SparseFeature):
    class Settings(RunSettings):
        path_length: Annotated[Integer, Field(ge=1, le=6)] | None = Field(
            default=None, description="auto, or a number from 1 to 6"
        )
        """The most steps in a rule, from 1 to 6. `auto` goes by the graph's density."""

    columns = tuple(f"{kind} of {length}" for kind in ("best rule", "paths") for length in LENGTHS)
    only_for = True

    def __init__(self, model: Model, tables: Tables) -> None:
        super().__init__(model, tables)
        self.rules = Rules(**tables)
        self.trie = RuleTrie.of(self.rules.relations)
        self.lengths = (self.rules.relations[:, 2:] >= 0).sum(1).clip(max=len(LENGTHS) - 1)

    @classmethod
    def mine(cls, graph: Graph, index: TripleIndex, settings: Any) -> Tables:
        return mine_rules(graph, index, settings.path_length)._asdict()

    def nonzero(
        self, index: TripleIndex, queries: Queries, pairs: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        reached, rules, counts = count_paths(index, self.trie, queries, pairs)
        is_new = np.diff(reached, prepend=-1) != 0
        distinct, confidences = reached[is_new], self.rules.confidences[rules]
        places = is_new.cumsum() - 1 + self.lengths[rules] * len(distinct)

        values = np.zeros((len(self.columns), len(distinct)), np.float32)
        best, total = values.reshape(2, len(LENGTHS) * len(distinct))
        np.maximum.at(best, places, confidences)
        # Paths are far from independent, so each further one adds less.
        total[:] = np.log1p(100 * np.bincount(places, confidences * counts, len(total))) / 3
        return distinct, values

    def support(self, index: TripleIndex, triples: np.ndarray, side: int) -> Support:
        return best_paths(index, self.rules, self.trie, triples, side)
