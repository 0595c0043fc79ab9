"""Fits a model's probabilities, on the part of valid that no evidence was fitted on."""

import numpy as np
import torch
from torch import Tensor

from transkg.evaluation.calibration import RELATION_SIGNS, SIGNS, Calibration, affordable
from transkg.evaluation.candidates import Search, filled, spread
from transkg.evaluation.holdout import measuring_part
from transkg.graph.graph import HEAD, TAIL
from transkg.models.adjustments import adjustment_of
from transkg.models.base import Model
from transkg.models.index import FactIndex
from transkg.training.regression import fit_chances

FACTS, RELATION_FACTS, RELATION_RIVALS = 1500, 500, 24


def calibrate(model: Model) -> None:
    """Add the tables to the model's weights. With no valid fact they only keep the scores' order."""
    graph, calibration = model.graph, Calibration(model, adjustment_of(model))
    facts = measuring_part(model)[: affordable(model, FACTS)]
    unit = spread(model, calibration.adjustment)
    known = FactIndex(graph, np.r_[graph.train, graph.parts["valid"]], model.device)
    typical = np.median(
        calibration.scores(facts.cpu().numpy() if len(facts) else graph.train[:FACTS], TAIL)
    )

    def store(name: str, table: Tensor) -> None:
        model.weights[name] = table.to(model.device)

    store("score_scale", torch.tensor([float(typical), unit]))
    if len(facts):
        store("calibration", _for_entities(calibration, facts, known, unit))
        store("relation_calibration", _for_relations(calibration, facts[:RELATION_FACTS], known))
    else:
        store("calibration", torch.eye(1, SIGNS).repeat(2 * len(graph.relations), 1))
        store("relation_calibration", torch.ones(len(graph.relations), RELATION_SIGNS))


def _for_entities(calibration: Calibration, facts: Tensor, known: FactIndex, unit: float) -> Tensor:
    model, parts = calibration.model, []
    graph, valid = model.graph, FactIndex(model.graph, model.graph.parts["valid"], model.device)
    in_test = len(graph.parts.get("test", ())) / len(graph.parts["valid"])  # for each fact in valid
    several = _share_with_several_answers(model)
    search = Search(model, calibration.adjustment, 2 * len(facts))
    for asked, side, candidates, log_counts in search.samples(facts, known, 2 / unit):
        cases = filled(asked, side, candidates).cpu().numpy()
        steps, signs = map(
            torch.from_numpy, calibration.signs(cases, side, calibration.scores(cases, side))
        )
        truth = (torch.arange(candidates.shape[1]) == 0).repeat(len(asked))
        # A question with n answers in valid comes up n times, each time with one of them.
        n = valid.answers(asked, side, search.entities).questions.bincount()[:, None].cpu()
        copies = (log_counts.exp() / n).flatten().where(~truth, 1)
        ceilings = (
            (n / (n + in_test * (n - 1).maximum(several[steps[truth], None])))
            .expand_as(candidates)
            .flatten()
        )
        parts.append((steps, signs, truth, copies, ceilings))
    steps, signs, truth, copies, ceilings = map(torch.cat, zip(*parts, strict=True))
    return fit_chances(steps, 2 * len(model.graph.relations), signs, truth, copies, 2, ceilings)


def _share_with_several_answers(model: Model) -> Tensor:
    """For each step, among the questions that valid's facts ask."""
    links, valid = model.links, model.graph.parts["valid"]
    keys = np.concatenate([links.question_keys(valid, side) for side in (HEAD, TAIL)])
    questions, counts = np.unique(keys, return_counts=True)
    several, asked = (
        np.bincount(questions // links.entities, each, 2 * links.relations)
        for each in (counts * (counts > 1), counts)
    )
    return torch.from_numpy(several / asked.clip(min=1)).float()


def _for_relations(calibration: Calibration, facts: Tensor, known: FactIndex) -> Tensor:
    """Each fact stands against a random few of the relations, which stand for all."""
    count = len(calibration.model.graph.relations)
    draws = torch.rand(len(facts), count, generator=torch.Generator().manual_seed(0))
    rivals = draws.argsort(1)[:, :RELATION_RIVALS].to(facts.device)
    false = facts.repeat_interleave(rivals.shape[1], 0)
    false[:, 1] = rivals.flatten()
    cases = torch.cat([facts, false[~known.holds(*false.T)]]).cpu()
    signs, truth = calibration.relation_signs(cases.numpy()), torch.arange(len(cases)) < len(facts)
    copies = torch.where(truth, 1, count / rivals.shape[1])
    return fit_chances(cases[:, 1], count, torch.from_numpy(signs), truth, copies, rising=3)
