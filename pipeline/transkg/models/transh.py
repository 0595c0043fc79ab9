"""TransH (Wang et al. 2014): f = ‖h⊥ + r − t⊥‖, with x⊥ = x − (w·x)w and ‖w‖ = 1."""

from torch import Tensor

from transkg.models.algebra import into_ball, onto_hyperplane, onto_sphere, products
from transkg.models.embedding import Rows
from transkg.models.translation import Translation


class TransH(Translation):
    relation_tables = ("shift", "normal")
    limits = {"entity": into_ball, "normal": onto_sphere}

    def prepare(self, relation: Rows) -> Rows:
        return relation | {"normal": onto_sphere(relation["normal"])}

    def project(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        return onto_hyperplane(entity, relation["normal"])

    def match(self, query: Tensor, relation: Rows, features: Tensor) -> Tensor:
        # ‖e⊥‖² = ‖e‖² − (w·e)², and the features hold only the first term.
        heights = products(relation["normal"], features[:, : self.settings.dim])
        return products(query, features).addcmul_(heights, heights, value=-1)
