"""The self-adversarial loss (Sun et al. 2019), in which the hardest negatives count most.

−log σ(margin − f) − Σ_i p_i log σ(f_i − margin), where p = softmax(−temperature · f_i) is fixed.
"""

from collections.abc import Iterable

from torch import Tensor
from torch.nn.functional import softplus

from transkg.models.base import Rows
from transkg.models.embedding import Embedding
from transkg.training.pairs import PairRecipe
from transkg.training.recipe import Batch


class AdversarialRecipe(PairRecipe):
    compile_above = 2e8

    def __init__(self, model: Embedding) -> None:
        super().__init__(model)
        self.temperature = self.number(self.settings.temperature)

    def batches(self, epoch: int) -> Iterable[Batch]:
        return self.corrupted(epoch, negatives=(self.settings.negatives,))

    def losses(self, batch: Batch, rows: Rows) -> Tensor:
        (true, false), usable = self.distances(batch, rows), self.usable(batch)
        shares = (-self.temperature * false.detach()).where(usable, -1e30).softmax(-1)
        repelled = (shares * softplus(self.margin - false)).sum(-1)
        return (softplus(true[..., 0] - self.margin) + repelled) * usable.any(-1)
