"""Fits the weights of evidence, by the cross-entropy of valid's answers among all entities.

Which rivals are strong depends on the weights, so the fit goes in rounds, each on more facts.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from transkg.evaluation.candidates import Search, filled, spread
from transkg.graph.graph import unique
from transkg.graph.rules import Rules
from transkg.models.adjustments.evidence import PATHS, SIGNS, Evidence
from transkg.models.base import Model
from transkg.models.index import FactIndex
from transkg.training.regression import fit_by_group

FACTS, PAIRS = 16_000, 10**9  # at most so many facts, and facts × entities
ROUNDS = (1 / 32, 1 / 8, 1)  # the share of the facts in each
FLATTENING = 0.7  # of the logits that rivals are drawn by, since the fit will move them

# A path may only count for a candidate. Some splits remove the linked pairs from valid and test,
# and to learn that would raise their scores and spoil real predictions.
ONLY_FOR = torch.tensor([sign in ("closeness", *PATHS) for sign in SIGNS])
START = torch.tensor([2.0 if sign == "closeness" else 0.5 * (sign in PATHS) for sign in SIGNS])


class Cases(NamedTuple):
    """Questions, each with its answer and then its rivals."""

    steps: Tensor  # (questions,)
    signs: Tensor  # (questions, SIGNS, 1 + rivals)
    log_counts: Tensor  # (questions, 1 + rivals): how many entities each stands for


def fit_evidence(model: Model, rules: Rules, facts: Tensor) -> Evidence:
    """With no facts to fit on, the weights stay at their start."""
    units, steps = torch.ones(len(SIGNS)), 2 * len(model.graph.relations)
    units[0] = spread(model)
    evidence = Evidence(model, rules, (START / units).repeat(steps, 1).numpy())
    known = FactIndex(model.graph, np.r_[model.graph.train, facts.cpu().numpy()], model.device)
    most = min(len(facts), FACTS, max(500, PAIRS // len(model.graph.entities)))
    for share in ROUNDS if most else ():
        parts = _cases(evidence, facts[: max(200, int(share * most))], known)
        cases = Cases(*map(torch.cat, zip(*parts, strict=True)))
        cases.signs.div_(units[:, None])
        evidence.weights = (_best_weights(cases, steps) / units).numpy()
    return evidence


def _cases(evidence: Evidence, facts: Tensor, known: FactIndex) -> Iterator[Cases]:
    search = Search(evidence.model, evidence, 2 * len(facts))
    for asked, side, candidates, log_counts in search.samples(facts, known, FLATTENING):
        steps = evidence.links.questions(asked.cpu().numpy(), side)[1]
        yield Cases(torch.from_numpy(steps), _signs(evidence, asked, side, candidates), log_counts)


def _signs(evidence: Evidence, facts: Tensor, side: int, candidates: Tensor) -> Tensor:
    grid = filled(facts, side, candidates)
    distances = evidence.model.distances(grid, side).view_as(candidates).cpu().numpy()
    links, others = evidence.links, candidates.cpu().numpy()
    steps = links.questions(facts.cpu().numpy(), side)[1]
    questions, origins = links.distinct_questions(facts.cpu().numpy(), side)
    asked = origins[:, None] + others
    cells, reached = evidence.reached(questions._replace(goals=unique(asked.ravel())))
    places = np.searchsorted(cells[:-1], asked)
    signs = [
        distances[:, :1] - distances,
        *evidence.standing(steps[:, None], others),
        *reached[:, places] * (cells[places] == asked),
    ]
    return torch.from_numpy(np.stack(signs, 1, dtype=np.float32))


def _best_weights(cases: Cases, steps: int) -> Tensor:
    def loss(weights: Tensor) -> Tensor:
        logits = weights.index_select(0, cases.steps)[:, None].bmm(cases.signs)[:, 0]
        return -(logits + cases.log_counts).log_softmax(1)[:, 0].sum()

    return fit_by_group(torch.bincount(cases.steps, minlength=steps), START, ONLY_FOR, loss)
