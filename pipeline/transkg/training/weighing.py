"""Fits the weights of evidence, by the cross-entropy of valid's answers among all entities.

A question keeps a priority sample of its rivals (Duffield, Lund and Thorup 2007): the strong ones
for certain, and a few of the weak, each weighted to stand for its like. Which are strong depends on
the weights, so the fit goes in rounds, each on more facts.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad, softplus

from transkg.evaluation.ranking import blocks, nearest_candidates
from transkg.graph.graph import HEAD, TAIL
from transkg.graph.rules import Rules
from transkg.models.adjustments.base import Clues
from transkg.models.adjustments.evidence import PATHS, SIGNS, Evidence
from transkg.models.base import Model
from transkg.models.index import FactIndex

FACTS, PAIRS = 16_000, 10**9  # at most so many facts, and facts × entities
ROUNDS = (1 / 32, 1 / 8, 1)  # the share of the facts in each
RIVALS = 48
FLATTENING = 0.7  # of the logits that rivals are drawn by, since the fit will move them
SHRINKAGE = 3.0  # how hard a step's weights are pulled to the common ones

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
    units[0] = _spread(model)
    evidence = Evidence(model, rules, (START / units).repeat(steps, 1).numpy())
    known = FactIndex(model.graph, np.r_[model.graph.train, facts.cpu().numpy()], model.device)
    most = min(len(facts), FACTS, max(500, PAIRS // len(model.graph.entities)))
    for share in ROUNDS if most else ():
        parts = _cases(evidence, facts[: max(200, int(share * most))], known)
        cases = Cases(*map(torch.cat, zip(*parts, strict=True)))
        cases.signs.div_(units[:, None])
        evidence.weights = (_best_weights(cases, steps) / units).numpy()
    return evidence


def _spread(model: Model) -> float:
    """The unit of the model's distances: how much they vary among false facts and some true."""
    graph = model.graph
    sizes = len(graph.entities), len(graph.relations), len(graph.entities)
    false = np.random.default_rng(0).integers(sizes, size=(1000, 3))
    facts = torch.from_numpy(np.r_[false, graph.train[:: len(graph.train) // 100 + 1]])
    return float(model.distances(facts.to(model.device), TAIL).std()) or 1.0


def _cases(evidence: Evidence, facts: Tensor, known: FactIndex) -> Iterator[Cases]:
    model, random = evidence.model, np.random.default_rng(0)
    scan = model.scanner(2 * len(facts))
    for side in (HEAD, TAIL):
        for block in blocks(model, facts, side):
            asked = facts[block]
            draws = random.standard_exponential(len(model.graph.entities), np.float32)
            luck = evidence.tensor(-draws / FLATTENING)
            clues = Clues(evidence, asked, side)
            keys, rivals = nearest_candidates(
                model, scan, clues, asked, side, known, RIVALS + 1, luck
            )
            # The first key left out is the bar that the others had to pass.
            keys, rivals, bar = keys[:, :-1], rivals[:, :-1], keys[:, -1:]
            log_counts = (FLATTENING * (keys - luck[rivals] - bar)).clamp(min=0)
            log_counts = pad(log_counts.where(keys.isfinite(), -1e4), (1, 0))
            candidates = torch.cat([asked[:, 2 * side, None], rivals], 1)
            signs = _signs(evidence, asked, side, candidates)
            yield Cases(torch.from_numpy(clues.steps), signs, log_counts.cpu())


def _signs(evidence: Evidence, facts: Tensor, side: int, candidates: Tensor) -> Tensor:
    grid = facts[:, None].repeat(1, candidates.shape[1], 1)
    grid[:, :, 2 * side] = candidates
    distances = evidence.model.distances(grid.view(-1, 3), side).view_as(candidates).cpu().numpy()
    anchors, steps = evidence.links.questions(facts.cpu().numpy(), side)
    others = candidates.cpu().numpy()
    count = evidence.links.entities
    distinct, numbers = np.unique(steps * count + anchors, return_inverse=True)
    cells, reached = evidence.reached(distinct % count, distinct // count)
    asked = numbers[:, None] * count + others
    places = np.searchsorted(cells[:-1], asked)
    signs = [
        distances[:, :1] - distances,
        *evidence.standing(steps[:, None], others),
        *reached[:, places] * (cells[places] == asked),
    ]
    return torch.from_numpy(np.stack(signs, 1, dtype=np.float32))


def _best_weights(cases: Cases, steps: int) -> Tensor:
    """(steps, SIGNS): common weights, plus a change for each step that its cases must pay for."""
    counts = torch.bincount(cases.steps, minlength=steps)
    # L-BFGS converges in a few dozen turns if every parameter has about the same curvature.
    scales = (torch.cat([counts.sum()[None], counts]) / 20 + SHRINKAGE).rsqrt()[:, None]
    scaled = torch.zeros(1 + steps, len(SIGNS), requires_grad=True)
    search = torch.optim.LBFGS([scaled], max_iter=40, line_search_fn="strong_wolfe")

    def weights() -> Tensor:
        changes = scaled * scales
        free = START + changes[0] + changes[1:]
        return softplus(free, beta=10).where(ONLY_FOR, free)

    def loss() -> Tensor:
        search.zero_grad()
        logits = weights().index_select(0, cases.steps)[:, None].bmm(cases.signs)[:, 0]
        costs = (scaled * scales).square().sum(1) / 2
        total = -(logits + cases.log_counts).log_softmax(1)[:, 0].sum()
        total = total + costs[0] + SHRINKAGE * costs[1:].sum()
        total.backward()
        return total

    search.step(loss)
    return weights().detach()
