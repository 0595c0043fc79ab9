"""Fits a scorer's head on valid."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from transkg.graph.holdout import first_three_quarters
from transkg.graph.index import TripleIndex
from transkg.scoring.heads import LinearHead, ProductHead
from transkg.scoring.regression import fit_by_group
from transkg.scoring.scorer import Scorer
from transkg.training.hard_negatives import Sample, samples, standard_deviation
from transkg.training.validation import Validator

TRIPLES, PAIRS = 8000, 4 * 10**8  # at most so many triples, and triples × entities
ROUNDS = (1 / 16, 1 / 4, 1)  # the share of the triples in each
FLATTENING = 0.7  # of the logits that negatives are drawn by, since the fit will move them

STRENGTHS = (0.0, 0.1, 0.25, 0.5, 0.75, 1.0)


def with_product_head(scorer: Scorer, validator: Validator) -> Scorer:
    """With the lowest λ of those that do best."""
    choices = [replace(scorer, head=ProductHead(strength)) for strength in STRENGTHS]
    return choices[int(np.argmax(validator.figures(choices)))]


def with_linear_head(scorer: Scorer) -> Scorer:
    """By the cross-entropy of valid's answers among all entities; with no valid, as it starts.

    Which negatives are strong depends on the weights, so the fit goes in rounds, each on more triples.
    """
    graph, relations = scorer.graph, 2 * len(scorer.graph.relations)
    only_for = np.array(
        [True, *(f.only_for for f in scorer.features for _ in range(f.first_stage_columns))]
    )
    start, units = np.float32(0.5) * only_for, np.ones(len(only_for), np.float32)
    start[0], units[0] = 2, standard_deviation(Scorer(scorer.model))
    scorer = replace(scorer, head=LinearHead(np.tile(start / units, (relations, 1))))

    triples = first_three_quarters(graph)
    known = TripleIndex(graph, np.r_[graph.train, triples])
    most = min(len(triples), TRIPLES, max(500, PAIRS // len(graph.entities)))
    for share in ROUNDS if most else ():
        found = samples(scorer, triples[: max(200, int(share * most))], known, FLATTENING)
        examples = [
            (s.batch.queries.relations[s.batch.rows], _inputs(scorer, s), s.log_weights)
            for s in found
        ]
        asked, inputs, log_weights = map(np.concatenate, zip(*examples, strict=True))
        inputs /= units[:, None]
        loss = partial(_cross_entropy, *map(torch.from_numpy, (asked, inputs, log_weights)))
        weights = fit_by_group(np.bincount(asked, minlength=relations), start, only_for, loss)
        scorer = replace(scorer, head=LinearHead(weights / units))
    return scorer


def _cross_entropy(
    relations: Tensor, inputs: Tensor, log_weights: Tensor, weights: Tensor
) -> Tensor:
    """Of each triple's first candidate, which is its answer."""
    logits = weights.index_select(0, relations)[:, None].bmm(inputs)[:, 0]
    return -(logits + log_weights).log_softmax(1)[:, 0].sum()


def _inputs(scorer: Scorer, sample: Sample) -> np.ndarray:
    """(triples, 1 + columns, candidates): the model's score, then the features' values."""
    batch, candidates = sample[:2]
    found = Scorer(scorer.model).distances(batch.completed(candidates), batch.side)
    distances = found.cpu().numpy().reshape(candidates.shape)
    queries = batch.queries.take(batch.rows.repeat(candidates.shape[1]))
    values = [
        np.reshape(column, candidates.shape)
        for feature in scorer.features
        if (count := feature.first_stage_columns)
        for column in feature.values(scorer.index, queries, candidates.ravel())[:count]
    ]
    return np.stack([distances[:, :1] - distances, *values], 1, dtype=np.float32)
