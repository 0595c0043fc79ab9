"""Small linear models with weights for each group, such as a relation, pulled towards shared ones."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, softplus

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


def fit_logistic(
    groups: np.ndarray,
    count: int,
    inputs: np.ndarray,
    labels: np.ndarray,
    rising: int,
    sample_weights: np.ndarray | float = 1.0,
    propensity: np.ndarray | float = 1.0,
) -> np.ndarray:
    """Logistic regression on positive and unlabelled examples. Returns (count groups, inputs).

    An example, a row of the (n, inputs) `inputs`, is true with the probability σ(weights · inputs).
    If so, it is labelled with the probability `propensity`; the other true ones are in test, which
    no fit may see. The first `rising` inputs can only raise the probability.
    """
    rows, x, labelled = map(torch.from_numpy, (groups.astype(np.int64), inputs, labels))
    counts, propensities = (torch.as_tensor(each).float() for each in (sample_weights, propensity))
    unlabelled = (1 - propensities).clamp(min=1e-30).log()

    def loss(weights: Tensor) -> Tensor:
        logits = (weights.index_select(0, rows) * x).sum(1)
        otherwise = torch.logaddexp(logsigmoid(-logits), logsigmoid(logits) + unlabelled)
        return -(counts * logsigmoid(logits).where(labelled, otherwise)).sum()

    positive = np.arange(inputs.shape[1]) < rising
    return fit_by_group(np.bincount(groups[labels], minlength=count), positive, positive, loss)
