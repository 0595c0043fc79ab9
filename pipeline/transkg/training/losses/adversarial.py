"""The self-adversarial loss (Sun et al. 2019), in which the hardest negatives count most.

−log σ(margin − f) − Σ_i p_i log σ(f_i − margin), where p = softmax(−temperature · f_i) is fixed.
"""

from torch import Tensor
from torch.nn.functional import softplus

from transkg.scoring.scorer import Scorer
from transkg.settings.base import NonNegative
from transkg.training.pair_loss import PairLoss
from transkg.training.rng import Rng


class AdversarialLoss(PairLoss):
    class Settings(PairLoss.Settings):
        by_scale = {"L1": {"margin": 9.0}, "L2": {"lr": 0.3, "margin": 6.0}}
        margin: NonNegative = 0.0
        temperature: NonNegative = 1.0

    settings: Settings

    def __init__(self, scorer: Scorer, rng: Rng, compiled: bool) -> None:
        super().__init__(scorer, rng, compiled)
        self.margin = self.number(self.settings.margin)
        self.temperature = self.number(self.settings.temperature)

    def loss(self, positive: Tensor, negative: Tensor, usable: Tensor) -> Tensor:
        shares = (-self.temperature * negative.detach()).where(usable, -1e30).softmax(-1)
        repelled = (shares * softplus(self.margin - negative)).sum(-1)
        return (softplus(positive[..., 0] - self.margin) + repelled) * usable.any(-1)
