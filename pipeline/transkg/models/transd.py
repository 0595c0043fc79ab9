"""TransD (Ji et al. 2015): f = ‖h⊥ + r − t⊥‖, with e⊥ = e + (e_p·e) r_p.

An entity's row holds e, then e_p. The paper keeps e_p and r_p in the unit ball. Here the formula
does, at every step, because their product with e can otherwise diverge within one epoch.
"""

import torch
from torch import Tensor

from transkg.models.algebra import dot, into_ball
from transkg.models.base import Rows, Weights
from transkg.models.embedding import Limits
from transkg.models.translation import Translation


class TransD(Translation):
    relation_tables = ("shift", "projector")

    def initial_weights(self) -> Weights:
        weights = super().initial_weights()
        vectors = weights["entity"]  # with e_p at zero, training starts from TransE
        return weights | {"entity": torch.cat([vectors, torch.zeros_like(vectors)], -1)}

    def limits(self) -> Limits:
        return {"projector": into_ball}

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        return rows | {"projector": into_ball(rows["projector"])}

    def bounded(self, entities: Tensor) -> Tensor:
        return into_ball(entities.unflatten(-1, (2, -1))).flatten(-2)

    def project(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        vector, projector = entity.chunk(2, -1)
        return vector + dot(into_ball(projector), vector) * relation["projector"]

    def exported(self, entities: Tensor) -> Tensor:
        return entities.chunk(2, -1)[0]

    # With s = e_p·e, the projection is linear in (e, s), and ‖e⊥‖² = ‖e‖² + 2 s e·r_p + s² ‖r_p‖².

    def features(self, entities: Tensor) -> Tensor:
        vector, projector = entities.chunk(2, -1)
        return super().features(torch.cat([vector, dot(into_ball(projector), vector)], -1))

    def pull_back(self, point: Tensor, relation: Rows, side: int) -> Tensor:
        return torch.cat([point, dot(point, relation["projector"])], -1)

    def squares(self, entities: Tensor) -> Tensor:
        vector, s = entities[..., :-1], entities[..., -1:]
        return torch.cat([dot(vector, vector), s * entities], -1)

    def square_weights(self, point: Tensor, relation: Rows, side: int) -> Tensor:
        projector = relation["projector"]
        return torch.cat(
            [torch.ones_like(point[..., :1]), 2 * projector, dot(projector, projector)], -1
        )
