"""TransR (Lin et al. 2015): f = ‖M_r h + r − M_r t‖. M_r starts as the identity."""

from torch import Tensor

from transkg.models.algebra import identities, random_directions, transform
from transkg.models.base import Rows, Weights
from transkg.models.translation import MatrixTranslation


class TransR(MatrixTranslation):
    relation_tables = ("shift", "matrix")
    same_at_both_ends = True

    def initial_weights(self) -> Weights:
        dim, relation_dim = self.settings.dim, self.settings.relation_dim or self.settings.dim
        return super().initial_weights() | {
            "shift": random_directions(self.relation_count, relation_dim),
            "matrix": identities(self.relation_count, relation_dim, dim),
        }

    def project(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        return transform(relation["matrix"], entity)
