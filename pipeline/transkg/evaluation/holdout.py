"""Which valid facts a run may fit weights on, and which are left to measure it by."""

import numpy as np
import torch
from torch import Tensor

from transkg.models.base import Model


def shuffled(model: Model, part: str) -> Tensor:
    """In the same order whatever the seed, so that runs can be compared check by check."""
    facts = model.facts(part)
    return facts[torch.from_numpy(np.random.default_rng(0).permutation(len(facts)))]


def fitting_part(model: Model) -> Tensor:
    facts = shuffled(model, "valid")
    return facts[: 3 * len(facts) // 4]


def measuring_part(model: Model) -> Tensor:
    """What no weights were fitted on: all of valid, unless the run has evidence."""
    return shuffled(model, "valid")[len(fitting_part(model)) if model.settings.evidence else 0 :]
