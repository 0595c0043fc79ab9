"""Fits a scorer's calibrator on valid. Test only tells how complete each relation is."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import softplus

from transkg.evaluation.classification import thresholds
from transkg.graph.graph import HEAD, TAIL
from transkg.graph.holdout import shuffled
from transkg.scoring.calibrator import LEVELS, Calibrator, Inputs, curved, scaled
from transkg.scoring.context import AT_ONCE, Context
from transkg.scoring.regression import fit_by_group
from transkg.scoring.scorer import Scorer
from transkg.training.candidates import Candidates, candidates
from transkg.training.fit_network import Schedule, Task, fit_network
from transkg.training.hard_negatives import standard_deviation

SCHEDULE, FOLDS = Schedule(epochs=8, batch=1024, lr=5e-3, decay=0.5), 2
STRAIGHT = np.array([1, 0, 4.5], np.float32)  # the curve that the fit starts from
SAMPLE = 50_000  # triples of a split, at most, for the quantiles and the thresholds
PRIOR = 20  # triples' worth of the whole graph's figures, mixed into each relation's
LEAST_MISSING, USUALLY_MISSING = 0.01, 0.05  # for each stated triple


def with_calibrator(scorer: Scorer) -> Scorer:
    """With no valid triple, the calibrator only puts triples in order."""
    graph, valid = scorer.graph, len(scorer.graph.splits["valid"])
    rows, stated = len(graph.relations) + 1, len(graph.known)
    calibrator = Calibrator(
        sides=np.r_[scorer.index.functional_sides, TAIL],
        quantiles=_quantiles(scorer),
        unit=np.array(standard_deviation(Scorer(scorer.model)), np.float32),
        held_out=np.array(bool(valid) * (1 - len(graph.train) / stated), np.float32),
        missing=np.full(rows, max(USUALLY_MISSING, valid / stated), np.float32),
        curves=np.tile(STRAIGHT, (rows, 1)),
        thresholds=np.zeros(rows, np.float32),
    )
    context = Context(replace(scorer, calibrator=calibrator))
    if valid:
        found = candidates(context)
        chunks = np.array_split(found.triples, len(found.triples) // AT_ONCE + 1)
        inputs = Inputs(*map(np.concatenate, zip(*map(context.inputs, chunks), strict=True)))
        context.calibrator = _with_networks(context, found, inputs)
        logits = context.calibrator.held_out_logits(found.triples, inputs)
        missing = _missing(context, found.triples[found.best], logits[found.best])
        calibrator = replace(context.calibrator, missing=missing, thresholds=_thresholds(context))
    return replace(scorer, calibrator=calibrator)


def _quantiles(scorer: Scorer) -> np.ndarray:
    """A relation with few triples in valid takes more of the whole graph's."""
    graph, model, rows = scorer.graph, scorer.model, np.arange(len(scorer.graph.relations) + 1)
    train = shuffled(graph, "train")[: 4 * SAMPLE]
    valid = shuffled(graph, "valid")[:SAMPLE] if len(graph.splits["valid"]) else train
    counts = np.bincount(valid[:, 1], minlength=len(rows))[:, None]

    def of(triples: np.ndarray, side: int) -> np.ndarray:
        distances = pd.Series(model.distances(model.ids(triples), side).cpu().numpy())
        own = distances.groupby(triples[:, 1]).quantile(LEVELS).unstack().reindex(rows).to_numpy()
        overall = np.quantile(distances, LEVELS)
        return overall + np.nan_to_num(own - overall) * counts / (counts + PRIOR)

    tables = [np.stack([of(each, side) for side in (HEAD, TAIL)], 1) for each in (valid, train)]
    return np.array(tables, np.float32)


def _with_networks(context: Context, found: Candidates, inputs: Inputs) -> Calibrator:
    """By logistic regression on positive and unlabelled examples: test's triples pass for false.

    A network is too sure of itself at the top. So each leaves out one fold, and the curves are
    fitted on what the networks make of the folds that they left out.
    """
    graph, count = context.graph, len(context.graph.relations) + 1
    usable = found.positive | ~graph.within(found.triples, graph.splits["valid"])
    arrays = inputs.columns, inputs.prior, found.log_ratios, found.positive, found.triples[:, 1]
    columns, prior, log_ratios, positive, relations = (torch.from_numpy(x[usable]) for x in arrays)
    share = len(graph.splits["valid"]) / (len(graph.known) - len(graph.train))
    in_valid = torch.logit(torch.tensor(share, dtype=torch.float32), eps=1e-6)

    def losses(held_out_logits: Tensor, rows: Tensor) -> Tensor:
        logits = scaled(held_out_logits, in_valid) + log_ratios[rows]
        return softplus((-logits).where(positive[rows], logits))

    task = Task(
        columns[:, None],
        torch.ones_like(positive)[:, None],
        relations,
        count,
        positive,
        lambda outputs, rows: losses(prior[rows] + outputs[:, 0], rows),
    )
    generator = torch.Generator().manual_seed(context.scorer.model.settings.seed)
    folds = torch.randint(FOLDS, [len(prior)], generator=generator)
    networks, unseen = [], prior.clone()
    for fold in range(FOLDS if positive.sum() >= PRIOR else 0):  # fewer teach a network nothing
        (checked,), (fitted,) = torch.where(folds == fold), torch.where(folds != fold)
        if network := fit_network(task, checked, fitted, generator, SCHEDULE):
            outputs = network.outputs(task.inputs[checked].numpy(), relations[checked].numpy())
            unseen[checked] += torch.from_numpy(outputs[:, 0])
            networks.append(network)

    # The curves matter for the triples that look more likely to be stated than not.
    (top,) = torch.where(unseen > math.log(context.calibrator.held_out))
    curves = fit_by_group(
        np.bincount(relations[top[positive[top]]], minlength=count),
        STRAIGHT,
        np.array([True, False, False]),
        lambda curves: losses(curved(unseen[top], curves[relations[top]]), top).sum(),
    )
    return replace(context.calibrator, networks=tuple(networks), curves=curves)


def _missing(context: Context, triples: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """(relations + 1,). If nearly all of a relation's surest candidates are held out, it lacks little
    else. Otherwise nothing tells how much it lacks, and it is taken to be like the whole graph."""
    held_out, usual = context.calibrator.held_out, context.calibrator.missing
    triples = triples[np.argsort(-logits, kind="stable")]
    found = pd.Series(context.trained.known.contains(triples)).groupby(triples[:, 1])
    hits, misses = found.cumsum(), found.cumcount() + 1 - found.cumsum()
    bounds = (held_out * (misses + 2) / hits).groupby(triples[:, 1]).min()
    bounds = np.fmin(bounds.reindex(range(len(usual))).to_numpy(), usual).clip(min=LEAST_MISSING)
    overall = np.average(bounds[:-1], weights=context.mirrors.sizes)
    return bounds.clip(max=overall).astype(np.float32)


def _thresholds(context: Context) -> np.ndarray:
    """(relations + 1,): those that tell valid's triples best from false ones, test's apart."""
    graph, given = context.graph, context.graph.labelled_false
    for name in graph.splits.keys() & {"valid_false", "test_false"}:
        given = given[~graph.within(given, graph.splits[name])]
    true, false = shuffled(graph, "valid")[:SAMPLE], shuffled(graph, "valid_false")[:SAMPLE]
    triples = np.r_[true, false, given[:SAMPLE]]
    logits, truth = context.judge(triples).held_out_logits, np.arange(len(triples)) < len(true)
    limits = thresholds(triples[:, 1], -logits, truth, len(graph.relations) + 1)
    counts = np.bincount(triples[:, 1], minlength=len(limits))
    return -np.where(counts < PRIOR, limits[-1], limits).clip(-100, 100).astype(np.float32)
