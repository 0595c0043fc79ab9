"""Small linear models with weights for each group, such as a relation, pulled towards shared ones."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

SHRINKAGE = 3.0


def fit_by_group(
    sizes: np.ndarray, start: np.ndarray, positive: np.ndarray, loss: Callable[[Tensor], Tensor]
) -> np.ndarray:
    """Fit shared weights plus L2-penalised offsets for each group. Returns (groups, inputs).

    `sizes` counts each group's true examples. `start` and `positive`, which marks the weights that
    stay above 0, are (inputs,). `loss` takes the (groups, inputs) weights.
    """
    # L-BFGS converges in a few dozen iterations if every parameter has about the same curvature.
    scales = (torch.from_numpy(np.r_[sizes.sum(), sizes]).float() / 20 + SHRINKAGE).rsqrt()[:, None]
    origin, stays_positive = torch.from_numpy(start).float(), torch.from_numpy(positive)
    scaled = scales.new_zeros(1 + len(sizes), len(start), requires_grad=True)
    optimiser = torch.optim.LBFGS([scaled], max_iter=40, line_search_fn="strong_wolfe")

    def weights() -> Tensor:
        offsets = scaled * scales
        free = origin + offsets[0] + offsets[1:]
        return softplus(free, beta=10).where(stays_positive, free)

    def total() -> Tensor:
        optimiser.zero_grad()
        penalties = (scaled * scales).square().sum(1) / 2
        value = loss(weights()) + penalties[0] + SHRINKAGE * penalties[1:].sum()
        value.backward()
        return value

    optimiser.step(total)
    return np.array(weights().detach().numpy())
