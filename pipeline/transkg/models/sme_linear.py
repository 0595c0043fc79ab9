"""Semantic Matching Energy, linear (Bordes et al. 2014).

f = −(W₁h + W₂r + b)·(W₃t + W₄r + b′). Each shared table holds the head's part, then the tail's.
"""

from torch import Tensor

from transkg.models.base.algebra import transform
from transkg.models.base.embedding import Rows
from transkg.models.base.parameter import Parameter, constant, identities
from transkg.models.families.matching import SemanticMatching, affine_maps


class SMELinear(SemanticMatching):
    def parameters(self) -> dict[str, Parameter]:
        dim = self.settings.dim
        return {
            "entity": Parameter(dim),
            "relation": Parameter(dim),
            "entity_maps": Parameter((2, dim, dim), identities, shared=True),
            "relation_maps": Parameter((2, dim, dim), shared=True),
            "biases": Parameter((2, dim), constant(0.0), shared=True),
        }

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        offsets = transform(rows["relation_maps"], rows["relation"][..., None, :]) + rows["biases"]
        return affine_maps(rows["entity_maps"].unbind(-3), offsets)
