"""The figure by which choices are made on valid. Test plays no part, not even as a filter."""

from collections.abc import Sequence

import numpy as np

from transkg.evaluation.classification import accuracies
from transkg.evaluation.ranking import rank_each
from transkg.graph.graph import Graph
from transkg.graph.holdout import shuffled
from transkg.graph.index import TripleIndex
from transkg.scoring.scorer import Scorer
from transkg.settings.run import RunSettings


class Validator:
    """For a model in training; or, given the `triples` to measure it on, for a finished scorer."""

    def __init__(
        self, graph: Graph, settings: RunSettings, triples: np.ndarray | None = None
    ) -> None:
        self.stop_on, valid = settings.stop_on, graph.splits["valid"]
        self.times = 1
        if triples is None:
            triples = shuffled(graph, "valid")
            # A run usually stops after about half its epochs.
            self.times = max(1, settings.epochs // settings.check_every // 2)
        self.triples = triples[: settings.check_facts]
        self.known = TripleIndex(graph, np.r_[graph.train, valid])

    def figures(self, scorers: Sequence[Scorer]) -> list[float]:
        """The `stop_on` figure of each of some scorers that share a model."""
        if self.stop_on == "accuracy":
            return [accuracies(each, "valid").get("valid", 0) for each in scorers]
        ranks = rank_each(scorers, self.triples, self.known, times=self.times)
        if self.stop_on == "hits_at_10":
            return [float(np.mean(each.filtered <= 10)) for each in ranks]
        return [float(np.mean(1 / each.filtered)) for each in ranks]
