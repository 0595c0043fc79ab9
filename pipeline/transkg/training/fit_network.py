"""Fits the small network of a re-ranker or a calibrator."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from transkg.compiling.loops import loop
from transkg.models.base.model import Weights
from transkg.scoring.network import Network, compressed

WIDTHS = 64, 32
FEWEST = 10  # true examples, for a relation to have parameters of its own
SHRINKAGE = {"gain": 10, "shift": 10, "linear": 100}  # of a relation's own parameters, towards 0


class Task(NamedTuple):
    inputs: Tensor  # (n, candidates, columns)
    present: Tensor  # (n, candidates): false where a place holds no candidate
    relations: Tensor  # (n,)
    relation_count: int
    counted: Tensor  # (n,): whether it counts as a true example of its relation
    # Takes the (batch, candidates) outputs and the examples' rows, and gives the (batch,) losses.
    losses: Callable[[Tensor, Tensor], Tensor]


class Schedule(NamedTuple):
    epochs: int
    batch: int
    lr: float
    decay: float


def fit_network(
    task: Task, checked: Tensor, fitted: Tensor, generator: torch.Generator, schedule: Schedule
) -> Network | None:
    """On the `fitted` rows, for as long as the `checked` ones gain. None if they never do."""
    epochs, batch, lr, decay = schedule
    if len(checked) < 2 or not task.present.any():
        return None
    asked = task.relations[fitted[task.counted[fitted]]]
    fixed = _input_tables(task) | {"rows": _own_rows(asked, task.relation_count)}
    standardise = Network(fixed).standardised
    inputs = torch.cat([standardise(each).half() for each in task.inputs.split(batch)])

    weights = first_weights(inputs.shape[-1], 1 + int(fixed["rows"].max()), generator)
    network, size = Network(fixed | weights), min(batch, math.ceil(len(fitted) / 64))
    moments = {name: np.zeros((2, each.numel()), np.float32) for name, each in weights.items()}
    steps, step = epochs * math.ceil(len(fitted) / size), 0

    def losses(rows: Tensor) -> Tensor:
        return task.losses(network(inputs[rows].float(), task.relations[rows]), rows)

    @torch.no_grad()
    def checked_loss() -> float:
        return sum(float(losses(rows).sum()) for rows in checked.split(batch))

    best, least = None, checked_loss()
    for _ in range(epochs):
        for rows in fitted[torch.randperm(len(fitted), generator=generator)].split(size):
            gradients = torch.autograd.grad(losses(rows).mean(), [*weights.values()])
            rate, step = lr * (1 - step / steps), step + 1
            for (name, table), gradient in zip(weights.items(), gradients, strict=True):
                arrays = table.detach().numpy().ravel(), gradient.numpy().ravel(), moments[name]
                _adamw(*arrays, step, rate, decay, 2 * SHRINKAGE.get(name, 0) / len(fitted))
        if (loss := checked_loss()) < least:
            best, least = {name: each.detach().clone() for name, each in weights.items()}, loss
    return Network(fixed | best) if best else None


@loop(error_model="numpy")
def _adamw(
    weights: np.ndarray,
    gradients: np.ndarray,
    moments: np.ndarray,
    step: int,
    lr: float,
    decay: float,
    shrinkage: float,
) -> None:
    """Loshchilov and Hutter 2019. torch's own imports its compiler, which takes longer than a fit."""
    first, second = 1 / (1 - 0.9**step), 1 / (1 - 0.999**step)
    for n in range(len(weights)):
        gradient = gradients[n] + shrinkage * weights[n]
        moments[0, n] += 0.1 * (gradient - moments[0, n])
        moments[1, n] += 0.001 * (gradient * gradient - moments[1, n])
        change = first * moments[0, n] / (np.sqrt(second * moments[1, n]) + 1e-8)
        weights[n] -= lr * (change + decay * weights[n])


def _input_tables(task: Task) -> Weights:
    """Which columns vary, and the mean and deviation of what the network reads of them."""
    step = task.present.numel() // 200_000 + 1
    sample = task.inputs[::step][task.present[::step]]
    (used,) = torch.where(sample.amax(0) > sample.amin(0))
    deviation, mean = torch.std_mean(compressed(sample[:, used]), 0, correction=0)
    return {"used": used, "mean": mean, "deviation": deviation.clamp(min=0.05)}


def _own_rows(asked: Tensor, relations: int) -> Tensor:
    """(relations,). Those with few examples share row 0."""
    has_own = torch.bincount(asked, minlength=relations) >= FEWEST
    return has_own.cumsum(0) * has_own


def first_weights(inputs: int, rows: int, generator: torch.Generator) -> Weights:
    """Their outputs are zero, so the fit starts from what they are to correct."""
    first, second = WIDTHS
    weights = {
        name: torch.randn(shape, generator=generator, dtype=torch.float32) / shape[1] ** 0.5
        for name, shape in {"first": (first, inputs), "second": (second, first)}.items()
    }
    zeros = {"first_bias": [first], "second_bias": [second], "last": [second]}
    zeros |= {"gain": [rows, first], "shift": [rows, first], "linear": [rows, inputs]}
    weights |= {name: torch.zeros(shape, dtype=torch.float32) for name, shape in zeros.items()}
    return {name: each.requires_grad_() for name, each in weights.items()}
