"""Which valid facts a run may fit weights on, and which are left to measure it by."""

import numpy as np
import torch
from torch import Tensor

from transkg.models.base import Model


def shuffled_valid(model: Model) -> Tensor:
    """In the same order whatever the seed, so that runs can be compared check by check."""
    facts = model.facts("valid")
    return facts[torch.from_numpy(np.random.default_rng(0).permutation(len(facts)))]


def fitting_part(model: Model) -> Tensor:
    facts = shuffled_valid(model)
    return facts[: 3 * len(facts) // 4]


def measuring_part(model: Model) -> Tensor:
    """What no weights were fitted on: all of valid, unless the run has evidence."""
    return shuffled_valid(model)[len(fitting_part(model)) if model.settings.evidence else 0 :]
