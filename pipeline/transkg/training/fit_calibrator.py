"""Fits a scorer's calibrator, on the part of valid that its head was not fitted on."""

from dataclasses import replace

import numpy as np
import torch

from transkg.evaluation.calibration import affordable
from transkg.graph.graph import HEAD, TAIL
from transkg.graph.holdout import unfitted
from transkg.graph.index import TripleIndex
from transkg.scoring.calibrator import INPUTS, RELATION_INPUTS, Calibrator, relation_inputs
from transkg.scoring.regression import fit_logistic
from transkg.scoring.scorer import Scorer
from transkg.training.hard_negatives import samples, standard_deviation

TRIPLES, RELATION_TRIPLES, RELATION_NEGATIVES = 1500, 500, 24


def with_calibrator(scorer: Scorer) -> Scorer:
    """With no valid triple, the calibrator only keeps the scores' order."""
    graph, relations = scorer.graph, len(scorer.graph.relations)
    triples = unfitted(graph, scorer.model.settings.evidence)[: affordable(graph, TRIPLES)]
    typical = np.median(
        scorer.first_stage.scores(triples if len(triples) else graph.train[:TRIPLES], TAIL)
    )
    calibrator = Calibrator(
        np.array([typical, standard_deviation(scorer)], np.float32),
        np.eye(1, INPUTS, dtype=np.float32).repeat(2 * relations, axis=0),
        np.ones((relations, RELATION_INPUTS), np.float32),
    )
    if len(triples):
        known = TripleIndex(graph, np.r_[graph.train, graph.splits["valid"]])
        calibrator = replace(calibrator, weights=_for_entities(scorer, calibrator, triples, known))
        weights = _for_relations(
            replace(scorer.first_stage, calibrator=calibrator), triples[:RELATION_TRIPLES], known
        )
        calibrator = replace(calibrator, relation_weights=weights)
    return replace(scorer, calibrator=calibrator)


def _for_entities(
    scorer: Scorer, calibrator: Calibrator, triples: np.ndarray, known: TripleIndex
) -> np.ndarray:
    graph, valid, examples = (
        scorer.graph,
        TripleIndex(scorer.graph, scorer.graph.splits["valid"]),
        [],
    )
    in_test = len(graph.splits.get("test", ())) / len(graph.splits["valid"])  # per triple of valid
    several = _share_with_several_answers(valid)
    for batch, candidates, distances, log_weights in samples(
        scorer, triples, known, 2 / float(calibrator.scale[1])
    ):
        completed, queries = batch.completed(candidates), batch.queries.take(batch.rows)
        scores = np.c_[scorer.scores(batch.triples, batch.side), -distances].ravel()
        inputs = calibrator.inputs(scorer.index, completed, batch.side, scores)
        labels = np.arange(width := candidates.shape[1]) == 0
        # A query with n answers in valid comes up n times, each time with one of them.
        n = valid.answer_counts(queries)
        weights = np.where(labels, 1, np.exp(log_weights) / n[:, None])
        propensities = n / (n + in_test * np.maximum(n - 1, several[queries.relations]))
        per_triple = queries.relations.repeat(width), propensities.repeat(width)
        examples.append((*per_triple, inputs, np.tile(labels, len(n)), weights.ravel()))
    asked, propensities, inputs, labels, weights = map(np.concatenate, zip(*examples, strict=True))
    return fit_logistic(asked, 2 * valid.relations, inputs, labels, 2, weights, propensities)


def _share_with_several_answers(valid: TripleIndex) -> np.ndarray:
    """(directed relations,): among the triples of valid, those whose query has another there."""
    keys, _, counts, _ = valid.adjacency
    several, asked = (
        np.bincount(valid.queries_of(keys).relations, each, 2 * valid.relations)
        for each in (counts * (counts > 1), counts)
    )
    return several / asked.clip(min=1)


def _for_relations(scorer: Scorer, triples: np.ndarray, known: TripleIndex) -> np.ndarray:
    """Each triple is set against a random few of the relations, which stand for all."""
    count, generator = known.relations, torch.Generator().manual_seed(0)
    draws = torch.rand(len(triples), count, generator=generator, dtype=torch.float32)
    others = draws.argsort(1)[:, :RELATION_NEGATIVES].numpy()
    negatives = triples.repeat(others.shape[1], axis=0)
    negatives[:, 1] = others.ravel()
    examples = np.r_[triples, negatives[~known.contains(negatives)]]
    inputs = relation_inputs(np.stack([scorer.logits(examples, side) for side in (HEAD, TAIL)]))
    labels = np.arange(len(examples)) < len(triples)
    weights = np.where(labels, 1, count / others.shape[1])
    return fit_logistic(examples[:, 1], count, inputs, labels, 3, weights)
