"""TransH (Wang et al. 2014): f = ‖h⊥ + r − t⊥‖, with x⊥ = x − (w·x)w and ‖w‖ = 1."""

from torch import Tensor
from torch.nn.functional import pad

from transkg.graph.graph import HEAD
from transkg.models.base.algebra import length, onto_hyperplane, onto_sphere
from transkg.models.base.embedding import Rows
from transkg.models.base.model import Kernel
from transkg.models.base.parameter import Parameter
from transkg.models.families.translation import Translation, TranslationKernel


class TransH(Translation):
    class Settings(Translation.Settings):
        recipes = ("softmax", "margin", "adversarial")

    def parameters(self) -> dict[str, Parameter]:
        return super().parameters() | {
            "normal": Parameter(self.settings.dim, constraint=onto_sphere)
        }

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        return rows | {"normal": onto_sphere(rows["normal"])}

    def project(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        return onto_hyperplane(entity, relation["normal"])

    def distance(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        gap = self.project(head - tail, relation, HEAD)  # h⊥ − t⊥, by one projection
        return length(gap + relation["shift"], self.settings.norm)

    def kernel(self) -> Kernel | None:
        return _Kernel(self) if self.settings.norm == 2 else super().kernel()


class _Kernel(TranslationKernel):
    """‖e⊥‖² = ‖e‖² − (w·e)², and the candidates' vectors hold only the first term."""

    def other_query_vectors(self, anchor: Tensor, relation: Rows, side: int) -> list[Tensor]:
        return [pad(relation["normal"], (0, 2))]

    def combined(self, first: Tensor, *others: Tensor) -> Tensor:
        (heights,) = others
        return first.addcmul(heights, heights, value=-1)
