"""Small linear models with weights for each group, such as a relation, pulled towards shared ones."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.nn.functional import softplus

SHRINKAGE = 3.0
SEARCH: Any = {"maxiter": 40, "maxfun": 50, "ftol": 1e-6}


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
    shape = 1 + len(sizes), len(start)

    def weights(scaled: Tensor) -> Tensor:
        offsets = scaled * scales
        free = origin + offsets[0] + offsets[1:]
        return softplus(free, beta=10).where(stays_positive, free)

    def total(numbers: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = torch.from_numpy(numbers).float().view(shape).requires_grad_()
        penalties = (scaled * scales).square().sum(1) / 2
        value = loss(weights(scaled)) + penalties[0] + SHRINKAGE * penalties[1:].sum()
        return value.item(), torch.autograd.grad(value, scaled)[0].double().numpy().ravel()

    with threadpool_limits(1, "blas"):  # whose idle threads would spin against torch's
        found = minimize(
            total, np.zeros(shape).ravel(), method="L-BFGS-B", jac=True, options=SEARCH
        )
    return weights(torch.from_numpy(found.x).float().view(shape)).numpy()
