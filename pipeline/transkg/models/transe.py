"""TransE (Bordes et al. 2013): f = ‖h + r − t‖."""

from transkg.models.base.model import Kernel
from transkg.models.families.translation import Translation, TranslationKernel


class TransE(Translation):
    """A translation with no projection."""

    class Settings(Translation.Settings):
        recipes = ("softmax", "margin", "adversarial")

    def kernel(self) -> Kernel | None:
        return TranslationKernel(self) if self.settings.norm == 2 else super().kernel()
