"""Fits a scorer's re-ranker, by the cross-entropy of held-out answers among all entities."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from transkg.graph.graph import ANSWER, HEAD, TAIL
from transkg.graph.index import TripleIndex
from transkg.models.base.model import Weights
from transkg.progress import bar
from transkg.scoring.batches import query_batches
from transkg.scoring.reranker import Reranker, compressed
from transkg.scoring.scorer import Scorer
from transkg.scoring.shortlist import Shortlist
from transkg.training.held_out import HeldOut

HARDEST, EVERY = 24, 4  # negatives: the head of the shortlist, and then every fourth place
ABSENT = -1e4  # the logit of a place that holds no negative

WIDTHS = 64, 32
FEWEST = 10  # examples, for a directed relation to have parameters of its own
CHECKED = 1 / 8  # of the examples, which choose the epoch
EPOCHS, BATCH, LR, DECAY = 6, 128, 3e-3, 0.1
SHRINKAGE = {"gain": 10, "shift": 10, "linear": 100}  # of a relation's own parameters, towards 0


class Examples(NamedTuple):
    """One for each query of a held-out triple. The first of its candidates is its answer."""

    inputs: Tensor  # (n, candidates, columns)
    logits: Tensor  # (n, candidates): the first stage's, plus the log of how many each stands for
    listed: Tensor  # (n,): whether the answer is on the shortlist
    rest: Tensor  # (n,): the logit of all that are not on it, together
    relations: Tensor  # (n,): directed

    def take(self, rows: Tensor) -> "Examples":
        return Examples(*(each[rows] for each in self))


def with_reranker(scorer: Scorer, held_out: Iterable[HeldOut]) -> Scorer:
    """It stays without one if no epoch does better than the first stage alone."""
    found = [each for view in held_out for each in _examples(*view)]
    if not found:
        return scorer
    examples = Examples(*map(torch.cat, zip(*found, strict=True)))
    found.clear()
    generator = torch.Generator().manual_seed(scorer.model.settings.seed)
    return replace(scorer, reranker=_fitted(examples, 2 * scorer.index.relations, generator))


def _examples(scorer: Scorer, triples: np.ndarray, known: TripleIndex) -> Iterator[Examples]:
    scan = scorer.kernel.scan(2 * len(triples))
    with bar("shortlists", 2 * len(triples), " queries") as progress:
        for side in (HEAD, TAIL):
            for batch in query_batches(scorer.model, triples, side):
                tiles, rows = scorer.tiles(scan, batch, again=True), batch.rows
                shortlist = Shortlist(stage := scorer.for_batch(batch, tiles), tiles)
                answers = shortlist.places_of(rows, batch.triples[:, ANSWER[side]])
                size = shortlist.listed.shape[1]
                sampled = np.r_[: min(HARDEST, size), HARDEST + EVERY // 2 : size : EVERY]
                places = np.c_[answers, np.tile(sampled, (len(rows), 1))]
                cells = rows[:, None], places

                usable = shortlist.listed[cells]
                usable &= ~known.contains(batch.completed(shortlist.candidates[cells])).reshape(
                    places.shape
                )
                usable[:, 0] = answers >= 0
                counts = np.r_[1, np.where(sampled < HARDEST, 1, EVERY)]
                logits = np.where(usable, np.log(counts) - shortlist.distances[cells], ABSENT)

                sums = [(-d).logsumexp(1) for _, d in stage.unknown(tiles, scorer.index)]
                total = torch.stack(sums).logsumexp(0).cpu().numpy().clip(min=ABSENT)
                shares = np.exp((-shortlist.distances - total[:, None]).clip(max=0))
                rest = total + np.log((1 - (shares * shortlist.listed).sum(1)).clip(min=1e-4))

                inputs = shortlist.inputs(scorer.features, rows, places) * usable[..., None]
                arrays = inputs, logits.astype(np.float32), answers >= 0, rest[rows]
                yield Examples(*map(torch.from_numpy, (*arrays, batch.queries.relations[rows])))
                progress.update(len(rows))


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
            penalty = sum(w * weights[name].square().sum() for name, w in SHRINKAGE.items()) / len(
                fitted
            )
            optimiser.zero_grad()
            (_losses(reranker, examples.take(rows)).mean() + penalty).backward()
            optimiser.step()
            schedule.step()
        if (loss := checked_loss()) < least:
            best, least = {name: each.detach().clone() for name, each in weights.items()}, loss
    return best and Reranker(fixed | best)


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
