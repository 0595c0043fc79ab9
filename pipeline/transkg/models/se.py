"""Structured Embedding (Bordes et al. 2011): f = ‖A_r h − B_r t‖₁. Both start as the identity."""

from torch import Tensor

from transkg.graph.graph import HEAD, TAIL
from transkg.models.base.algebra import length, transform
from transkg.models.base.embedding import Embedding, Rows
from transkg.models.base.model import Kernel
from transkg.models.base.parameter import Parameter, identities
from transkg.models.kernels.pairwise import PairwiseKernel
from transkg.settings.base import Norm

MATRICES = {HEAD: "head_matrix", TAIL: "tail_matrix"}


class SE(Embedding):
    class Settings(Embedding.Settings):
        recipes = ("adversarial",)
        norm: Norm = 1

    settings: Settings

    def parameters(self) -> dict[str, Parameter]:
        dim = self.settings.dim
        matrix = Parameter((dim, dim), identities)
        return {"entity": Parameter(dim), "head_matrix": matrix, "tail_matrix": matrix}

    def distance(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        h, t = transform(relation["head_matrix"], head), transform(relation["tail_matrix"], tail)
        return length(h - t, self.settings.norm)

    def kernel(self) -> Kernel | None:
        return _Kernel(self)


class _Kernel(PairwiseKernel):
    model: SE

    def embed(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        return transform(relation[MATRICES[side]], entity)

    def compare(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        return length(head - tail, self.model.settings.norm)
