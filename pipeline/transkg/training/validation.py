"""Choices made on valid. Test plays no part, not even as a filter."""

from collections.abc import Sequence

import numpy as np

from transkg.evaluation.classification import accuracies
from transkg.evaluation.holdout import last_quarter, measuring_part, shuffled
from transkg.evaluation.ranking import rank
from transkg.models.adjustments.base import Adjustment
from transkg.models.adjustments.neighbourhood import Neighbourhood
from transkg.models.base import Model
from transkg.models.index import FactIndex

STRENGTHS = (0.0, 0.1, 0.25, 0.5, 0.75, 1.0)


class Validator:
    """A `final` one judges the finished model, by facts that its evidence was not fitted on.

    With `quarter`, it takes those same facts for a model without evidence.
    """

    def __init__(self, model: Model, final: bool = False, quarter: bool = False) -> None:
        self.model, settings, valid = model, model.settings, model.graph.parts["valid"]
        facts = shuffled(model, "valid")
        if final:
            facts = last_quarter(model) if quarter else measuring_part(model)
        self.facts = facts[: settings.check_facts]
        # A run usually stops after about half its epochs.
        self.times = 1 if final else max(1, settings.epochs // settings.check_every // 2)
        # Evidence will tell an anchor from its answers, so the vectors need not.
        loops = (
            [valid[:, [0, 1, 0]], valid[:, [2, 1, 2]]] if settings.evidence and not final else []
        )
        known = np.concatenate([model.graph.train, valid, *loops])
        self.known = FactIndex(model.graph, known, model.device)

    def scores(self, adjustments: Sequence[Adjustment | None]) -> list[float]:
        """The `stop_on` figure under each adjustment."""
        if self.model.settings.stop_on == "accuracy":
            return [accuracies(self.model, each, "valid").get("valid", 0) for each in adjustments]
        ranks = rank(self.model, self.facts, self.known, adjustments, times=self.times)
        return [float(np.mean(1 / each.filtered)) for each in ranks]

    def best_strength(self) -> float:
        """ω's λ; the lowest of those that do equally well."""
        scores = self.scores([Neighbourhood(self.model, each) for each in STRENGTHS])
        return STRENGTHS[int(np.argmax(scores))]
