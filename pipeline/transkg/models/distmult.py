"""DistMult (Yang et al. 2015): f = −Σ h·r·t."""

from torch import Tensor

from transkg.models.base.algebra import cubes
from transkg.models.base.embedding import Rows
from transkg.models.base.parameter import Parameter, noise
from transkg.models.families.bilinear import Bilinear


class DistMult(Bilinear):
    class Settings(Bilinear.Settings):
        by_recipe = {"softmax": {"reverse": True}}  # without which (h, r, t) and (t, r, h) tie

    def parameters(self) -> dict[str, Parameter]:
        dim = self.settings.dim
        return {"entity": Parameter(dim), "scale": Parameter(dim, noise(0.7))}

    def distance(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        return -(head * relation["scale"] * tail).sum(-1)

    def penalty(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        return cubes(head) + cubes(relation["scale"]) + cubes(tail)
