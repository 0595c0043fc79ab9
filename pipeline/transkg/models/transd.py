"""TransD (Ji et al. 2015): f = ‖h⊥ + r − t⊥‖, with e⊥ = e + (e_p·e) r_p.

An entity's row holds e, then e_p. The paper keeps e_p and r_p in the unit ball. Here the formula
does, at every step, because their product with e can otherwise diverge within one epoch.
"""

import torch
from torch import Generator, Tensor
from torch.nn.functional import pad

from transkg.models.base.algebra import dot, into_ball
from transkg.models.base.embedding import Rows
from transkg.models.base.model import Kernel
from transkg.models.base.parameter import Parameter, Shape, unit_vectors
from transkg.models.families.translation import Translation, TranslationKernel


class TransD(Translation):
    class Settings(Translation.Settings):
        recipes = ("softmax", "margin", "adversarial")

    def parameters(self) -> dict[str, Parameter]:
        dim = self.settings.dim

        def as_transe(shape: Shape, generator: Generator) -> Tensor:
            return pad(unit_vectors((shape[0], dim), generator), (0, dim))  # e_p starts at zero

        def each_half_into_ball(rows: Tensor) -> Tensor:
            return into_ball(rows.unflatten(-1, (2, -1))).flatten(-2)

        return {
            "entity": Parameter(2 * dim, as_transe, each_half_into_ball),
            "shift": Parameter(dim),
            "projector": Parameter(dim, constraint=into_ball),
        }

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        return rows | {"projector": into_ball(rows["projector"])}

    def project(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        vector, projector = entity.chunk(2, -1)
        return vector + dot(into_ball(projector), vector) * relation["projector"]

    def exported(self, entities: Tensor) -> Tensor:
        return entities.chunk(2, -1)[0]

    def kernel(self) -> Kernel | None:
        return _Kernel(self) if self.settings.norm == 2 else super().kernel()


class _Kernel(TranslationKernel):
    """With s = e_p·e, the projection is linear in (e, s), and ‖e⊥‖² = ‖e‖² + 2s e·r_p + s²‖r_p‖²."""

    def candidate_vectors(self, entities: Tensor) -> Tensor:
        vector, projector = entities.chunk(2, -1)
        return super().candidate_vectors(torch.cat([vector, dot(into_ball(projector), vector)], -1))

    def adjoint(self, target: Tensor, relation: Rows, side: int) -> Tensor:
        return torch.cat([target, dot(target, relation["projector"])], -1)

    def squares(self, entities: Tensor) -> Tensor:
        vector, s = entities[..., :-1], entities[..., -1:]
        return torch.cat([dot(vector, vector), s * entities], -1)

    def square_weights(self, target: Tensor, relation: Rows, side: int) -> Tensor:
        projector, one = relation["projector"], torch.ones_like(target[..., :1])
        return torch.cat([one, 2 * projector, dot(projector, projector)], -1)
