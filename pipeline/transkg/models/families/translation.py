"""Models of the form ‖P h + r − P t‖, for a projection P that each member defines."""

from torch import Tensor

from transkg.graph.graph import HEAD, TAIL
from transkg.models.base.algebra import cubes, length
from transkg.models.base.embedding import Embedding, Rows
from transkg.models.base.model import Kernel
from transkg.models.base.parameter import Parameter
from transkg.models.kernels.pairwise import PairwiseKernel
from transkg.models.kernels.product import EuclideanKernel
from transkg.settings.base import Norm


class Translation(Embedding):
    """r is the relation's row of "shift"."""

    class Settings(Embedding.Settings):
        by_recipe = {"softmax": {"reverse": True}}
        norm: Norm = 2
        """L1 or L2."""

    settings: Settings

    def parameters(self) -> dict[str, Parameter]:
        return {"entity": Parameter(self.settings.dim), "shift": Parameter(self.settings.dim)}

    def project(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        """(..., size of r): P e, for an entity on that side."""
        return entity

    def distance(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        h, t = self.project(head, relation, HEAD), self.project(tail, relation, TAIL)
        return length(h + relation["shift"] - t, self.settings.norm)

    def penalty(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        projected = self.project(head, relation, HEAD), self.project(tail, relation, TAIL)
        return sum(map(cubes, (tail, *projected)), cubes(head))

    def kernel(self) -> Kernel | None:
        return ProjectingKernel(self)


class ProjectingKernel(PairwiseKernel):
    """For any projection and norm: the candidates are projected once per relation."""

    model: Translation

    def embed(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        projected = self.model.project(entity, relation, side)
        return projected + relation["shift"] if side == HEAD else projected

    def compare(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        return length(head - tail, self.model.settings.norm)


class TranslationKernel(EuclideanKernel):
    """In L2. A member whose P is not the identity says what ‖Pe‖² is, and Pᵀ unless it is P."""

    model: Translation

    def target(self, anchor: Tensor, relation: Rows, side: int) -> Tensor:
        shift = relation["shift"] if side == TAIL else -relation["shift"]
        return self.model.project(anchor, relation, 1 - side) + shift

    def adjoint(self, target: Tensor, relation: Rows, side: int) -> Tensor:
        return self.model.project(target, relation, side)
