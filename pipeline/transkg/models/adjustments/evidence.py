"""Evidence: signs in train that a candidate is the answer, weighed together with its distance.

The weighed sum is a logit, and minus it takes the distance's place. Each step that a question can
ask for has weights of its own, which training/weighing.py fits.
"""

from typing import Self

import numpy as np
from torch import Tensor

from transkg.graph.paths import Questions
from transkg.graph.rules import Rules
from transkg.models.adjustments.base import Adjustment
from transkg.models.base import Model, Weights

STANDING = ("fills the slot", "popularity", "degree")  # of a candidate, whatever the anchor
LENGTHS = ("one step", "two steps", "more steps")
PATHS = tuple(f"{sign} of {length}" for sign in ("best rule", "paths") for length in LENGTHS)
SIGNS = ("closeness", *STANDING, "itself", *PATHS)

TABLES = ("routes", "rule_confidences", "evidence")


class Evidence(Adjustment):
    name = "evidence"

    def __init__(self, model: Model, rules: Rules, weights: np.ndarray) -> None:
        super().__init__(model, rules)
        self.weights = weights  # (2R, SIGNS)
        self.lengths = (rules.routes[:, 2:] >= 0).sum(1).clip(max=len(LENGTHS) - 1)

    @classmethod
    def of(cls, model: Model) -> Self:
        routes, confidences, weights = (model.weights[name].cpu().numpy() for name in TABLES)
        return cls(model, Rules(routes, confidences), weights)

    def tables(self) -> Weights:
        return dict(zip(TABLES, map(self.tensor, (*self.rules, self.weights)), strict=True))

    def standing(self, steps: np.ndarray, candidates: np.ndarray | range) -> list[np.ndarray]:
        """The STANDING signs. A range of candidates is set against a column of steps."""
        if isinstance(candidates, range):
            uses = self.links.fan_outs(candidates, self.links.back(steps[:, 0]))
            degrees = self.links.degrees[candidates.start : candidates.stop]
        else:
            uses = self.links.fan_out(candidates, self.links.back(steps))
            degrees = self.links.degrees[candidates]
        # An entity that train lacks must be in valid or test, and that is no fair sign.
        degrees = degrees.clip(min=1)
        return [uses > 0, np.log1p(uses, dtype=np.float32), np.log(degrees, dtype=np.float32)]

    def reached(self, questions: Questions) -> tuple[np.ndarray, np.ndarray]:
        """The cells of the anchors and of all that the rules reach, and the other signs of each."""
        cells, rules, paths = self.links.reach(questions, self.routes)
        own = np.arange(len(questions.anchors)) * self.links.entities + questions.anchors
        new = np.diff(cells, prepend=-1) != 0
        distinct = np.sort(np.r_[cells[new], own], kind="stable")
        places = np.searchsorted(distinct, cells[new])[new.cumsum() - 1]
        places += self.lengths[rules] * len(distinct)

        signs = np.zeros((1 + len(PATHS), len(distinct)), np.float32)
        (best, total), confidences = signs[1:].reshape(2, -1), self.rules.confidences[rules]
        signs[0, np.searchsorted(distinct, own)] = 1
        np.maximum.at(best, places, confidences)
        # Paths are far from independent, so each further one adds less.
        total[:] = np.log1p(100 * np.bincount(places, confidences * paths, len(total))) / 3
        return distinct, signs

    def amounts(self, questions: Questions) -> tuple[np.ndarray, np.ndarray]:
        (cells, signs), steps = self.reached(questions), questions.steps
        counts = np.bincount(cells // self.links.entities, minlength=len(steps))
        return cells, (signs * self.weights[steps, -len(signs) :].T.repeat(counts, axis=1)).sum(0)

    def combine(self, distances: Tensor, amounts: Tensor) -> Tensor:
        return distances - amounts

    def rescale(
        self, distances: Tensor, steps: np.ndarray, candidates: np.ndarray | range
    ) -> Tensor:
        if not isinstance(candidates, range):
            return distances.mul_(self.stretch(steps)).sub_(self._bonus(steps, candidates))
        distinct, counts = np.unique(steps, return_counts=True)
        bonuses = self._bonus(distinct[:, None], candidates)
        runs = zip(distances.split(counts.tolist()), self.stretch(distinct), bonuses, strict=True)
        for rows, stretch, bonus in runs:
            rows.mul_(stretch).sub_(bonus)
        return distances

    def _bonus(self, steps: np.ndarray, candidates: np.ndarray | range) -> Tensor:
        signs = enumerate(self.standing(steps, candidates), 1)
        return self.tensor(np.asarray(sum(self.weights[steps, n] * sign for n, sign in signs)))

    def stretch(self, steps: np.ndarray) -> Tensor:
        return self.tensor(self.weights[steps, 0])
