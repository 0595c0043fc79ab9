"""Choices made on valid. Test plays no part, not even as a filter."""

from dataclasses import replace

import numpy as np
import torch

from transkg.evaluation.classification import accuracies
from transkg.evaluation.ranking import rank
from transkg.models.base import Model
from transkg.models.index import FactIndex
from transkg.models.neighbourhood import Neighbourhood

STRENGTHS = (0.0, 0.1, 0.25, 0.5, 0.75, 1.0)


class Validator:
    def __init__(self, model: Model) -> None:
        graph, self.model = model.graph, model
        self.known = FactIndex(
            graph, np.concatenate([graph.train, graph.parts["valid"]]), model.device
        )
        # The same facts whatever the seed, so that runs can be compared check by check.
        order = np.random.default_rng(0).permutation(len(graph.parts["valid"]))
        self.facts = model.facts("valid")[torch.from_numpy(order[: model.settings.check_facts])]

    def scores(self, neighbourhoods: list[Neighbourhood | None]) -> list[float]:
        """The `stop_on` figure under each neighbourhood."""
        if self.model.settings.stop_on == "accuracy":
            return [
                accuracies(self.model, each, "valid").get("valid", 0) for each in neighbourhoods
            ]
        ranks = rank(self.model, self.facts, self.known, neighbourhoods)
        return [float(np.mean(1 / each.filtered)) for each in ranks]

    def best_strength(self, neighbourhood: Neighbourhood) -> float:
        """λ; the lowest of those that do equally well."""
        scores = self.scores([replace(neighbourhood, strength=each) for each in STRENGTHS])
        return STRENGTHS[int(np.argmax(scores))]
