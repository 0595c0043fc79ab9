"""ComplEx (Trouillon et al. 2016): f = −Re Σ h·r·conj(t), with N3 as in Lacroix et al. 2018.

A vector is `dim` complex numbers: the real parts, then the imaginary parts. Relations start at
random: from the identity, the model learns to rank a query's own entity first, and never recovers.
"""

from torch import Tensor

from transkg.models.base.algebra import complex_cubes, complex_product
from transkg.models.base.embedding import Rows
from transkg.models.base.parameter import Parameter, noise
from transkg.models.families.bilinear import Bilinear


class ComplEx(Bilinear):
    class Settings(Bilinear.Settings):
        defaults = {"reverse": True}

    def parameters(self) -> dict[str, Parameter]:
        dim = self.settings.dim
        return {"entity": Parameter(2 * dim), "scale": Parameter(2 * dim, noise(0.7))}

    def distance(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        return -(complex_product(head, relation["scale"]) * tail).sum(-1)

    def penalty(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        return complex_cubes(head) + complex_cubes(relation["scale"]) + complex_cubes(tail)
