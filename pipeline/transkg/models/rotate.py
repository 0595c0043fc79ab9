"""RotatE (Sun et al. 2019): f = ‖h∘r − t‖, where each r_i = exp(iθ_i) is a rotation.

A vector is `dim` complex numbers: the real parts, then the imaginary parts. `norm: 1` sums the
moduli, as the paper does.
"""

import torch
from torch import Tensor

from transkg.graph.graph import HEAD
from transkg.models.base.algebra import complex_cubes, complex_product, length, root
from transkg.models.base.embedding import Embedding, Rows
from transkg.models.base.model import Kernel
from transkg.models.base.parameter import Parameter, angles
from transkg.models.kernels.pairwise import PairwiseKernel
from transkg.models.kernels.product import EuclideanKernel
from transkg.settings.base import Norm


class RotatE(Embedding):
    class Settings(Embedding.Settings):
        recipes = ("softmax", "adversarial")
        by_recipe = {"softmax": {"norm": 2, "reverse": True}}
        norm: Norm = 1

    settings: Settings

    def parameters(self) -> dict[str, Parameter]:
        return {"entity": Parameter(2 * self.settings.dim), "angle": angles(self.settings.dim)}

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        return {"rotation": torch.cat([rows["angle"].cos(), rows["angle"].sin()], -1)}

    def distance(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        return self.between(complex_product(head, relation["rotation"]), tail)

    def between(self, a: Tensor, b: Tensor) -> Tensor:
        if self.settings.norm == 2:
            return length(a - b, 2)
        real, imag = (x - y for x, y in zip(a.chunk(2, -1), b.chunk(2, -1), strict=True))
        return root(real * real + imag * imag).sum(-1)

    def penalty(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        return complex_cubes(head) + complex_cubes(tail)

    def kernel(self) -> Kernel | None:
        return _L2Kernel(self) if self.settings.norm == 2 else _L1Kernel(self)


class _L2Kernel(EuclideanKernel):
    def target(self, anchor: Tensor, relation: Rows, side: int) -> Tensor:
        """A rotation keeps lengths, so to ask for the head it can be undone on the tail."""
        cos, sin = relation["rotation"].chunk(2, -1)
        return complex_product(anchor, torch.cat([cos, -sin if side == HEAD else sin], -1))


class _L1Kernel(PairwiseKernel):
    model: RotatE

    def embed(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        return complex_product(entity, relation["rotation"]) if side == HEAD else entity

    def compare(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        return self.model.between(head, tail)
