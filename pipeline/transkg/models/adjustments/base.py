"""An adjustment walks its rules from a question's anchor, and gives what they reach an amount."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from transkg.graph.paths import Routes, runs
from transkg.graph.rules import Rules
from transkg.models.base import Estimates, Model

AT_ONCE = 1024  # questions whose paths are held together


class Adjustment(ABC):
    name: ClassVar[str]
    loops: ClassVar[bool] = False

    def __init__(self, model: Model, rules: Rules) -> None:
        self.model, self.rules, self.links = model, rules, model.links

    @cached_property
    def routes(self) -> Routes:
        return Routes(self.rules.routes, 2 * self.links.relations, self.loops)

    @abstractmethod
    def amounts(self, anchors: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The cells that the rules reach, as `Links.reach` gives them, and each one's amount."""

    @abstractmethod
    def combine(self, distances: Tensor, amounts: Tensor) -> Tensor: ...

    def rescale(
        self, distances: Tensor, steps: np.ndarray, candidates: np.ndarray | range
    ) -> Tensor:
        """Apply, in place, the part that concerns every candidate. With a range of candidates,
        the distances are a matrix, and the steps, which are in order, are those of its rows."""
        return distances

    def stretch(self, steps: np.ndarray) -> Tensor | float:
        """By how much an error in a distance can grow."""
        return 1.0

    def tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self.model.device)


class Clues:
    """An adjustment for one side of some facts. Each distinct question is walked once."""

    def __init__(self, adjustment: Adjustment, facts: Tensor, side: int) -> None:
        self.adjustment, count = adjustment, adjustment.links.entities
        anchors, self.steps = adjustment.links.questions(facts.cpu().numpy(), side)
        distinct, numbers = np.unique(self.steps * count + anchors, return_inverse=True)
        self.cells, amounts = adjustment.amounts(distinct % count, distinct // count)
        self.amounts = adjustment.tensor(amounts.astype(np.float32))
        self.origins = numbers * count  # the cell of each fact's question and candidate 0

    def exact(self, distances: Tensor, rows: Tensor, candidates: Tensor) -> Tensor:
        """Given the distances of some candidates, each for the fact in that row."""
        facts, others = rows.cpu().numpy(), candidates.cpu().numpy()
        adjusted = self.adjustment.rescale(distances.clone(), self.steps[facts], others)
        return self._with_amounts(adjusted[:, None], self.origins[facts] + others)[:, 0]

    def estimates(self, estimates: Estimates, among: range) -> Estimates:
        """For facts that are in order of relation. The given estimates stay as they are."""
        values, error, power = estimates
        if power == 2 and error is not None:
            values = values.abs().sqrt_()
            error = error / torch.maximum(values.amin(1), error.sqrt()).clamp(min=1e-30)
        else:
            values = values.clone()
        self.adjustment.rescale(values, self.steps, among)
        self._with_amounts(values, self.origins + among.start)
        stretch = self.adjustment.stretch(self.steps)
        return Estimates(values, None if error is None else error * stretch)

    def _with_amounts(self, values: Tensor, origins: np.ndarray) -> Tensor:
        """Each row of values is for consecutive cells, from its origin."""
        first, last = np.searchsorted(self.cells, [origins, origins + values.shape[1]])
        for rows, places in runs(first, last - first):
            spots = self.adjustment.tensor(
                rows * values.shape[1] + self.cells[places] - origins[rows]
            )
            amounts = self.amounts.take(self.adjustment.tensor(places))
            values.put_(spots, self.adjustment.combine(values.take(spots), amounts))
        return values


def adjusted_distances(
    model: Model, adjustment: Adjustment | None, facts: Tensor, side: int
) -> Tensor:
    distances = model.distances(facts, side)
    if adjustment is None or not len(facts):
        return distances
    questions = facts[:, 1] * len(model.graph.entities) + facts[:, 2 - 2 * side]
    ordered, order = questions.sort()
    ends = ordered.unique_consecutive(return_counts=True)[1].cumsum(0)
    for some in order.tensor_split(ends[AT_ONCE - 1 : -1 : AT_ONCE].tolist()):
        clues, rows = Clues(adjustment, facts[some], side), torch.arange(len(some))
        distances[some] = clues.exact(distances[some], rows, facts[some, 2 * side])
    return distances
