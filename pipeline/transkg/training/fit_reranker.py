"""Fits a scorer's re-ranker, by the cross-entropy of held-out answers among all entities."""

from collections.abc import Iterable
from dataclasses import replace

import torch
from torch import Tensor

from transkg.scoring.scorer import Scorer
from transkg.training.examples import ABSENT, Examples, examples_of
from transkg.training.fit_network import Schedule, Task, fit_network
from transkg.training.held_out import HeldOut

SCHEDULE = Schedule(epochs=6, batch=128, lr=3e-3, decay=0.1)
CHECKED = 1 / 8  # of the examples, which choose the epoch


def with_reranker(scorer: Scorer, held_out: Iterable[HeldOut]) -> Scorer:
    """It stays without one if no epoch does better than the first stage alone."""
    found = [batch for each in held_out for batch in examples_of(each)]
    if not found:
        return scorer
    inputs, first, listed, rest, relations = Examples(*map(torch.cat, zip(*found, strict=True)))
    found.clear()  # or they would be held twice

    def losses(corrections: Tensor, rows: Tensor) -> Tensor:
        logits = first[rows] + corrections
        every = torch.cat([logits, rest[rows, None]], 1)
        return every.logsumexp(1) - logits[:, 0].where(listed[rows], rest[rows])

    task = Task(
        inputs,
        first > ABSENT,
        relations,
        2 * scorer.index.relations,
        torch.ones_like(listed),
        losses,
    )
    generator = torch.Generator().manual_seed(scorer.model.settings.seed)
    order = torch.randperm(len(relations), generator=generator)
    checked, fitted = order.tensor_split([int(CHECKED * len(order))])
    return replace(scorer, reranker=fit_network(task, checked, fitted, generator, SCHEDULE))
