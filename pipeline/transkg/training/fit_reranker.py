"""Fits a scorer's re-ranker, by the cross-entropy of held-out answers among all entities."""

import math
from collections.abc import Iterable
from dataclasses import replace

import torch
from torch import Tensor

from transkg.models.base.model import Weights
from transkg.scoring.reranker import Reranker, compressed
from transkg.scoring.scorer import Scorer
from transkg.training.examples import ABSENT, Examples, examples_of
from transkg.training.held_out import HeldOut

WIDTHS = 64, 32
FEWEST = 10  # examples, for a directed relation to have parameters of its own
CHECKED = 1 / 8  # of the examples, which choose the epoch
EPOCHS, BATCH, LR, DECAY = 6, 128, 3e-3, 0.1
SHRINKAGE = {"gain": 10, "shift": 10, "linear": 100}  # of a relation's own parameters, towards 0


def with_reranker(scorer: Scorer, held_out: Iterable[HeldOut]) -> Scorer:
    """It stays without one if no epoch does better than the first stage alone."""
    found = [batch for each in held_out for batch in examples_of(each)]
    if not found:
        return scorer
    examples = Examples(*map(torch.cat, zip(*found, strict=True)))
    found.clear()  # or they would be held twice
    generator = torch.Generator().manual_seed(scorer.model.settings.seed)
    return replace(scorer, reranker=_fitted(examples, 2 * scorer.index.relations, generator))


def _losses(reranker: Reranker, examples: Examples) -> Tensor:
    """(n,), for examples whose inputs are standardised."""
    logits = examples.logits + reranker(examples.inputs.float(), examples.relations)
    every = torch.cat([logits, examples.rest[:, None]], 1)
    return every.logsumexp(1) - logits[:, 0].where(examples.listed, examples.rest)


def _fitted(examples: Examples, relations: int, generator: torch.Generator) -> Reranker | None:
    order = torch.randperm(len(examples.rest), generator=generator)
    checked, fitted = order.tensor_split([int(CHECKED * len(order))])
    if len(checked) < 2 or not (examples.logits > ABSENT).any():
        return None
    fixed = _input_tables(examples) | {"rows": _own_rows(examples.relations[fitted], relations)}
    standardise = Reranker(fixed).standardised
    inputs = torch.cat([standardise(each).half() for each in examples.inputs.split(BATCH)])
    examples = examples._replace(inputs=inputs)

    weights = first_weights(inputs.shape[-1], 1 + int(fixed["rows"].max()), generator)
    reranker, size = Reranker(fixed | weights), min(BATCH, math.ceil(len(fitted) / 64))
    optimiser = torch.optim.AdamW(weights.values(), LR, weight_decay=DECAY, fused=True)
    steps = EPOCHS * math.ceil(len(fitted) / size)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)

    @torch.no_grad()
    def checked_loss() -> float:
        return sum(
            float(_losses(reranker, examples.take(rows)).sum()) for rows in checked.split(BATCH)
        )

    best, least = None, checked_loss()
    for _ in range(EPOCHS):
        for rows in fitted[torch.randperm(len(fitted), generator=generator)].split(size):
            penalty = sum(w * weights[name].square().sum() for name, w in SHRINKAGE.items())
            optimiser.zero_grad()
            (_losses(reranker, examples.take(rows)).mean() + penalty / len(fitted)).backward()
            optimiser.step()
            schedule.step()
        if (loss := checked_loss()) < least:
            best, least = {name: each.detach().clone() for name, each in weights.items()}, loss
    return Reranker(fixed | best) if best else None


def _input_tables(examples: Examples) -> Weights:
    """Which columns vary, and the mean and deviation of what the network reads of them."""
    step = len(examples.rest) // 4000 + 1
    sample = examples.inputs[::step][examples.logits[::step] > ABSENT]
    (used,) = torch.where(sample.amax(0) > sample.amin(0))
    deviation, mean = torch.std_mean(compressed(sample[:, used]), 0, correction=0)
    return {"used": used, "mean": mean, "deviation": deviation.clamp(min=0.05)}


def _own_rows(asked: Tensor, relations: int) -> Tensor:
    """(directed relations,). Those with few examples share row 0."""
    has_own = torch.bincount(asked, minlength=relations) >= FEWEST
    return has_own.cumsum(0) * has_own


def first_weights(inputs: int, rows: int, generator: torch.Generator) -> Weights:
    """They correct nothing, so the fit starts from the first stage."""
    first, second = WIDTHS
    weights = {
        name: torch.randn(shape, generator=generator, dtype=torch.float32) / shape[1] ** 0.5
        for name, shape in {"first": (first, inputs), "second": (second, first)}.items()
    }
    zeros = {"first_bias": [first], "second_bias": [second], "last": [second]}
    zeros |= {"gain": [rows, first], "shift": [rows, first], "linear": [rows, inputs]}
    weights |= {name: torch.zeros(shape, dtype=torch.float32) for name, shape in zeros.items()}
    return {name: each.requires_grad_() for name, each in weights.items()}
