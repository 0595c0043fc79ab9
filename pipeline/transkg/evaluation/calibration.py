"""Probabilities: if the graph lacks an answer to a question, the chance that this candidate is one.

A logistic curve per relation and side turns a fact's score into one, so no other candidate has to
be scored. training/calibrating.py fits the curves on valid.
"""

from functools import cached_property

import numpy as np
from scipy.special import expit
from torch import Tensor

from transkg.evaluation.candidates import Search, filled
from transkg.evaluation.classification import fact_distances
from transkg.evaluation.ranking import blocks
from transkg.graph.graph import HEAD, TAIL
from transkg.models.adjustments.base import Adjustment
from transkg.models.base import Model
from transkg.models.index import FactIndex

SHOWN, BINS = 10, 10  # the answers to a question that the error is measured on; their bins
SIGNS, RELATION_SIGNS = 6, 4  # how many `signs` and `relation_signs` give


class Calibration:
    """Facts are numpy arrays here. Its tables are among the model's weights."""

    def __init__(self, model: Model, adjustment: Adjustment | None) -> None:
        self.model, self.adjustment, self.links = model, adjustment, model.links

    def table(self, name: str) -> np.ndarray:
        return self.model.weights[name].cpu().numpy()

    def scores(self, facts: np.ndarray, side: int | None = None) -> np.ndarray:
        """Higher is more plausible. With no side, the mean of the two."""
        distances = fact_distances(self.model, self.adjustment, self.model.ids(facts), side)
        return 0 - distances  # unlike a plain minus, it gives no −0

    @cached_property
    def askers(self) -> np.ndarray:
        """How many entities have each step in train."""
        steps = self.links.bundles // self.links.entities
        return np.bincount(steps, minlength=2 * self.links.relations)

    @cached_property
    def narrow_sides(self) -> np.ndarray:
        """Each relation's side with the fewer answers to a question."""
        heads, tails = self.askers.reshape(2, -1)
        return np.where(heads >= tails, TAIL, HEAD)

    def signs(
        self, facts: np.ndarray, side: int, scores: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each fact's step, and what its probability is made of."""
        (middle, unit), links = self.table("score_scale"), self.links
        anchors, steps = links.questions(facts.astype(np.int64), side)
        others = links.fan_out(anchors, steps) - links.holds(anchors, steps, facts[:, 2 * side])
        standard, fillers = (scores - middle) / unit, self.askers[links.back(steps)]
        signs = (
            standard,
            np.arcsinh(standard),
            np.full_like(standard, 3),
            np.log1p(others),
            np.log1p(fillers) / 3,
            3 * (facts[:, 0] == facts[:, 2]),
        )
        return steps, np.stack(signs, 1, dtype=np.float32)

    def logits(self, facts: np.ndarray, side: int, scores: np.ndarray | None = None) -> np.ndarray:
        steps, signs = self.signs(
            facts, side, self.scores(facts, side) if scores is None else scores
        )
        return (self.table("calibration")[steps] * signs).sum(1)

    def relation_signs(self, facts: np.ndarray) -> np.ndarray:
        both = np.stack([self.logits(facts, HEAD), self.logits(facts, TAIL)]) / 3
        return np.stack([*both, both.min(0), np.full(len(facts), 3)], 1, dtype=np.float32)

    def relation_logits(self, facts: np.ndarray) -> np.ndarray:
        """For the question which relation links two entities."""
        return (self.table("relation_calibration")[facts[:, 1]] * self.relation_signs(facts)).sum(1)

    def errors(self, facts: Tensor, known: FactIndex) -> dict[str, float]:
        """Expected calibration error on the facts' questions: over the ten best answers that train
        lacks, which are true if `known`, and over the best."""
        search, chances, truths = Search(self.model, self.adjustment, 2 * len(facts)), [], []
        for side in (HEAD, TAIL):
            for block in blocks(self.model, facts, side):
                keys, best = search.nearest(block, self.model.train_index, SHOWN)
                answers = filled(block.facts, side, best)
                chance = expit(self.logits(answers.cpu().numpy(), side)).reshape(best.shape)
                truth = known.holds(*answers.T.contiguous()).view_as(best).cpu().numpy()
                once = np.unique(block.rows.cpu().numpy(), return_index=True)[1]
                offered = keys.isfinite().cpu().numpy()
                chances.append((chance * offered)[once])
                truths.append((truth & offered)[once])
        chance, truth = np.concatenate(chances), np.concatenate(truths)
        return {"error": _error(chance, truth), "error_of_best": _error(chance[:, 0], truth[:, 0])}


def _error(chances: np.ndarray, truth: np.ndarray) -> float:
    gaps = np.bincount((chances.ravel() * BINS).astype(int), (chances - truth).ravel())
    return float(np.abs(gaps).sum() / chances.size)


def affordable(model: Model, most: int) -> int:
    """How many facts to fit or to check a calibration on, so that it takes a few seconds."""
    return min(most, max(200, most * 100_000 // len(model.graph.entities)))
