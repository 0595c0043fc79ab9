"""The Latent Factor Model (Jenatton et al. 2012): f = −hᵀ(Σ_k α_rk u_k v_kᵀ)t.

All relations share the factors u_k and v_k. Each α_r is kept in an L1 ball, which makes it sparse.
"""

from functools import partial

import torch
from torch import Tensor

from transkg.graph.graph import HEAD
from transkg.models.algebra import into_ball, random_directions, transform
from transkg.models.base import Rows, Weights
from transkg.models.bilinear import Bilinear
from transkg.models.embedding import Limits


class LFM(Bilinear):
    relation_tables = ("mixture",)
    common_tables = ("head_factors", "tail_factors")

    def initial_weights(self) -> Weights:
        count = self.settings.factors
        factors = random_directions(1, count, self.settings.dim)  # u = v starts near h·t
        mixture = torch.full((self.relation_count, count), self.settings.mixture_limit / 2)
        shared = {table: factors.clone() for table in self.common_tables}
        return super().initial_weights() | shared | {"mixture": mixture}

    def limits(self) -> Limits:
        sparse = partial(into_l1_ball, radius=self.settings.mixture_limit * self.settings.factors)
        return dict.fromkeys(self.common_tables, into_ball) | {"mixture": sparse}

    def rate(self, table: str) -> Tensor | float:
        # A weight's gradient is only about 1 / dim, and at the plain rate the relations stay alike.
        # At dim / 2, a wide margin diverges.
        return self.settings.dim / 5 if table == "mixture" else super().rate(table)

    def embed(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        latent = transform(relation[self.common_tables[side]], entity)
        return latent * relation["mixture"] if side == HEAD else latent


def into_l1_ball(x: Tensor, radius: float) -> Tensor:
    """The nearest point of the ball (Duchi et al. 2008): all sizes shrink alike, the small to 0."""
    sizes = x.abs().sort(descending=True).values
    shrink = (sizes.cumsum(-1) - radius) / torch.arange(1, x.shape[-1] + 1, device=x.device)
    return x.sign() * (x.abs() - shrink.amax(-1, keepdim=True).clamp(min=0)).relu()
