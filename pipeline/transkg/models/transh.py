"""TransH (Wang et al. 2014): f = ‖h⊥ + r − t⊥‖, with x⊥ = x − (w·x)w and ‖w‖ = 1."""

from torch import Tensor
from torch.nn.functional import pad

from transkg.models.algebra import onto_hyperplane, onto_sphere, products
from transkg.models.base import Rows
from transkg.models.embedding import Limits
from transkg.models.translation import Translation


class TransH(Translation):
    relation_tables = ("shift", "normal")
    same_at_both_ends = True

    def limits(self) -> Limits:
        return {"normal": onto_sphere}

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        return rows | {"normal": onto_sphere(rows["normal"])}

    def project(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        return onto_hyperplane(entity, relation["normal"])

    def match(self, query: Tensor, relation: Rows, features: Tensor) -> Tensor:
        # ‖e⊥‖² = ‖e‖² − (w·e)², and the features hold only the first term.
        heights = products(pad(relation["normal"], (0, 2)), features)
        return products(query, features).addcmul_(heights, heights, value=-1)
