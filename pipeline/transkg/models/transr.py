"""TransR (Lin et al. 2015): f = ‖M_r h + r − M_r t‖. M_r starts as the identity."""

from torch import Tensor

from transkg.graph.graph import HEAD
from transkg.models.base.algebra import length, transform
from transkg.models.base.embedding import Rows
from transkg.models.base.model import Kernel
from transkg.models.base.parameter import Parameter, identities
from transkg.models.families.matrix import MatrixKernel
from transkg.models.families.translation import Translation
from transkg.settings.run import Automatic, Values


class TransR(Translation):
    class Settings(Translation.Settings):
        recipes = ("adversarial", "margin")
        by_recipe = {
            "adversarial": {"averaging": 0.8, "check_every": 2},
            "adversarial L2": {"margin": 4.0, "temperature": 2.0},
        }
        relation_dim: Automatic = None
        """The size of a relation's vector. `auto` is `dim`."""

        def suits(self, given: Values) -> bool:
            return self.recipe == "margin" or not given.keys() & {"lr", "margin", "optimiser"}

    settings: Settings

    def parameters(self) -> dict[str, Parameter]:
        dim, relation_dim = self.settings.dim, self.settings.relation_dim or self.settings.dim
        return {
            "entity": Parameter(dim),
            "shift": Parameter(relation_dim),
            "matrix": Parameter((relation_dim, dim), identities),
        }

    def project(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        return transform(relation["matrix"], entity)

    def distance(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        gap = self.project(head - tail, relation, HEAD)  # M h − M t, by one product
        return length(gap + relation["shift"], self.settings.norm)

    def kernel(self) -> Kernel | None:
        if self.settings.norm == 2:
            return MatrixKernel(self, same_at_both_ends=True)
        return super().kernel()
