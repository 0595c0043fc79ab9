"""The Latent Factor Model (Jenatton et al. 2012): f = −hᵀ(Σ_k α_rk u_k v_kᵀ)t.

All relations share the factors u_k and v_k. Each α_r is kept in an L1 ball, which makes it sparse.
"""

from functools import partial

import torch
from torch import Generator, Tensor

from transkg.models.base.algebra import into_ball, transform
from transkg.models.base.embedding import Rows
from transkg.models.base.parameter import Parameter, Shape, constant, unit_vectors
from transkg.models.families.bilinear import Bilinear
from transkg.settings.base import Positive, PositiveCount


class LFM(Bilinear):
    class Settings(Bilinear.Settings):
        factors: PositiveCount = 200
        """How many rank-one factors the relations share."""
        mixture_limit: Positive = 1.0
        """The largest mean size of a relation's weights α; lower is sparser."""

    settings: Settings

    def parameters(self) -> dict[str, Parameter]:
        settings, dim, count = self.settings, self.settings.dim, self.settings.factors

        def alike(shape: Shape, generator: Generator) -> Tensor:
            """The same for u and v, so that the score starts near h·t."""
            return unit_vectors(shape, Generator().manual_seed(settings.seed ^ 1))

        factors = Parameter((count, dim), alike, into_ball, shared=True)
        # A weight's gradient is only about 1 / dim, and at the plain rate the relations stay alike.
        # At dim / 2, a wide margin diverges.
        mixture = Parameter(
            count,
            constant(settings.mixture_limit / 2),
            partial(into_l1_ball, radius=settings.mixture_limit * count),
            sgd_scale=dim / 5,
        )
        return {
            "entity": Parameter(dim),
            "mixture": mixture,
            "head_factors": factors,
            "tail_factors": factors,
        }

    def distance(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        h, t = transform(relation["head_factors"], head), transform(relation["tail_factors"], tail)
        return -(h * relation["mixture"] * t).sum(-1)


def into_l1_ball(x: Tensor, radius: float) -> Tensor:
    """The nearest point of the ball (Duchi et al. 2008): all sizes shrink alike, the small to 0."""
    sizes = x.abs().sort(descending=True).values
    shrink = (sizes.cumsum(-1) - radius) / torch.arange(1, x.shape[-1] + 1, device=x.device)
    return x.sign() * (x.abs() - shrink.amax(-1, keepdim=True).clamp(min=0)).relu()
