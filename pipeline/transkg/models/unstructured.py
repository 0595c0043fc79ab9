"""Unstructured (Bordes et al. 2012): f = ‖h − t‖, whatever the relation."""

from torch import Tensor

from transkg.models.base.embedding import Rows
from transkg.models.base.model import Kernel
from transkg.models.base.parameter import Parameter
from transkg.models.families.translation import Translation, TranslationKernel


class Unstructured(Translation):
    def parameters(self) -> dict[str, Parameter]:
        return {"entity": Parameter(self.settings.dim)}

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        return {"shift": self.weights["entity"].new_zeros(())}

    def kernel(self) -> Kernel | None:
        return TranslationKernel(self) if self.settings.norm == 2 else super().kernel()
