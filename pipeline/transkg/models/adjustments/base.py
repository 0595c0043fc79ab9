"""An adjustment walks its rules from a question's anchor, and gives what they reach an amount."""

from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from transkg.graph.graph import best_of_each, unique
from transkg.graph.paths import Questions, Routes, runs
from transkg.graph.rules import Rules
from transkg.models.base import Estimates, Model

TELLING = 0.05  # the least confidence of a rule that is shown as support
AT_ONCE = 4096  # questions whose paths are held together


class Adjustment(ABC):
    name: ClassVar[str]
    loops: ClassVar[bool] = False

    def __init__(self, model: Model, rules: Rules) -> None:
        self.model, self.rules, self.links = model, rules, model.links

    @cached_property
    def routes(self) -> Routes:
        return Routes(self.rules.routes, 2 * self.links.relations, self.loops)

    @abstractmethod
    def amounts(self, questions: Questions) -> tuple[np.ndarray, np.ndarray]:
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

    def best_paths(self, facts: np.ndarray, side: int) -> dict[int, list[list[int]]]:
        """By a fact's row: the facts on the path of its most confident rule, if that is telling."""
        links, confidences, found = self.links, self.rules.confidences, dict[int, Any]()
        questions, origins = links.distinct_questions(facts, side)
        cells, rows = np.unique(origins + facts[:, 2 * side], return_inverse=True)
        best = np.full(len(cells), TELLING, np.float32)
        for paths in links.walk(questions._replace(goals=cells), self.routes):
            places, merits = np.searchsorted(cells, links.cells(paths)), confidences[paths.routes]
            winners = best_of_each(places, merits, 1)
            winners = winners[merits[winners] > best[places[winners]]]
            best[places[winners]] = merits[winners]
            steps = self.rules.routes[paths.routes[winners], 1 : len(paths.visits)]
            visits = np.stack(paths.visits, 1)[winners]
            edges = np.stack([visits[:, :-1], steps % links.relations, visits[:, 1:]], -1)
            edges = np.where((steps >= links.relations)[..., None], edges[..., ::-1], edges)
            found.update(
                zip(places[winners].tolist(), edges[:, :: 1 if side else -1].tolist(), strict=True)
            )
        return {row: found[cell] for row, cell in enumerate(rows.tolist()) if cell in found}

    def tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self.model.device)


class Clues:
    """An adjustment for one side of some facts: for any candidate, or only for the facts' `own`."""

    def __init__(self, adjustment: Adjustment, facts: Tensor, side: int, own: bool = False) -> None:
        self.adjustment, links, asked = adjustment, adjustment.links, facts.cpu().numpy()
        self.steps = links.questions(asked, side)[1]
        questions, self.origins = links.distinct_questions(asked, side)
        goals = unique(self.origins + asked[:, 2 * side]) if own else None
        self.cells, amounts = adjustment.amounts(questions._replace(goals=goals))
        self.amounts = adjustment.tensor(amounts.astype(np.float32))

    def exact(self, distances: Tensor, rows: Tensor, candidates: Tensor) -> Tensor:
        """Given the distances of some candidates, each for the fact in that row."""
        facts, others = rows.cpu().numpy(), candidates.cpu().numpy()
        adjusted = self.adjustment.rescale(distances.clone(), self.steps[facts], others)
        return self._with_amounts(adjusted[:, None], self.origins[facts] + others)[:, 0]

    def estimates(self, estimates: Estimates, among: range) -> Estimates:
        """For facts that are in order of relation. The given estimates stay as they are."""
        values, error, _ = estimates.rooted()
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
            values.view(-1).index_copy_(
                0, spots, self.adjustment.combine(values.take(spots), amounts)
            )
        return values


def adjusted_distances(
    model: Model, adjustment: Adjustment | None, facts: Tensor, side: int
) -> Tensor:
    distances = model.distances(facts, side)
    if adjustment is None or not len(facts):
        return distances
    ordered, order = model.question_keys(facts, side).sort()
    ends = ordered.unique_consecutive(return_counts=True)[1].cumsum(0)
    shares = order.tensor_split(ends[AT_ONCE - 1 : -1 : AT_ONCE].tolist())

    def walked(some: Tensor) -> Clues:
        return Clues(adjustment, facts[some], side, own=True)

    with ThreadPoolExecutor(torch.get_num_threads()) as pool:  # numpy works on one core
        for some, clues in zip(shares, pool.map(walked, shares), strict=True):
            rows = torch.arange(len(some))
            distances[some] = clues.exact(distances[some], rows, facts[some, 2 * side])
    return distances
