"""Which valid facts a run may fit weights on, and which are left to measure it by."""

import numpy as np
import torch
from torch import Tensor

from transkg.models.base import Model

FITTED = 3 / 4  # of valid, for the weights of evidence


def shuffled(model: Model, part: str) -> Tensor:
    """In the same order whatever the seed, so that runs can be compared check by check."""
    facts = model.facts(part)
    return facts[torch.from_numpy(np.random.default_rng(0).permutation(len(facts)))]


def fitting_part(model: Model) -> Tensor:
    facts = shuffled(model, "valid")
    return facts[: int(FITTED * len(facts))]


def last_quarter(model: Model) -> Tensor:
    """What evidence is never fitted on, and so what runs with and without it are compared on."""
    facts = shuffled(model, "valid")
    return facts[int(FITTED * len(facts)) :]


def measuring_part(model: Model) -> Tensor:
    """What no weights were fitted on: all of valid, unless the run has evidence."""
    return last_quarter(model) if model.settings.evidence else shuffled(model, "valid")
