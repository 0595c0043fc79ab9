"""Small linear models with weights for each relation, which are pulled towards common ones."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, softplus

SHRINKAGE = 3.0


def fit_by_group(
    sizes: Tensor, start: Tensor, positive: Tensor, loss: Callable[[Tensor], Tensor]
) -> Tensor:
    """(groups, signs): common weights, plus a change for each group that its cases must pay for.

    `sizes` counts each group's true cases, and `positive` marks the weights that stay above 0.
    """
    # L-BFGS converges in a few dozen turns if every parameter has about the same curvature.
    scales = (torch.cat([sizes.sum()[None], sizes]) / 20 + SHRINKAGE).rsqrt()[:, None]
    scaled = torch.zeros(1 + len(sizes), len(start), requires_grad=True)
    search = torch.optim.LBFGS([scaled], max_iter=40, line_search_fn="strong_wolfe")

    def weights() -> Tensor:
        changes = scaled * scales
        free = start + changes[0] + changes[1:]
        return softplus(free, beta=10).where(positive, free)

    def total() -> Tensor:
        search.zero_grad()
        costs = (scaled * scales).square().sum(1) / 2
        value = loss(weights()) + costs[0] + SHRINKAGE * costs[1:].sum()
        value.backward()
        return value

    search.step(total)
    return weights().detach()


def fit_chances(
    groups: Tensor,
    count: int,
    signs: Tensor,
    truth: Tensor,
    copies: Tensor,
    rising: int,
    ceiling: Tensor | float = 1.0,
) -> Tensor:
    """Logistic regression: a case holds with the chance σ(weights · signs), and if so is marked in
    `truth` with the chance `ceiling`. The rest of what holds is in test, which no fit may see.

    The first `rising` signs can only raise that chance. A case counts `copies` times.
    """
    positive = torch.arange(signs.shape[1]) < rising

    unmarked = (1 - torch.as_tensor(ceiling)).clamp(min=1e-30).log()

    def loss(weights: Tensor) -> Tensor:
        logits = (weights.index_select(0, groups) * signs).sum(1)
        false = torch.logaddexp(logsigmoid(-logits), logsigmoid(logits) + unmarked)
        return -(copies * logsigmoid(logits).where(truth, false)).sum()

    sizes = torch.bincount(groups[truth], minlength=count)
    return fit_by_group(sizes, positive.float(), positive, loss)
