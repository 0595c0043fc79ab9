"""The papers' loss: Σ max(0, margin + f(triple) − f(negative)), with entities in the unit ball."""

from typing import Annotated

from torch import Tensor

from transkg.errors import InputError
from transkg.scoring.scorer import Scorer
from transkg.settings.base import NonNegative, PositiveCount
from transkg.settings.run import OnlyIf, Values
from transkg.training.pair_loss import PairLoss
from transkg.training.rng import Rng


class MarginLoss(PairLoss):
    class Settings(PairLoss.Settings):
        defaults = {}
        by_scale = {"L1": {"lr": 0.02, "margin": 3.0}}  # an L1 distance is about √dim times an L2
        margin: NonNegative = 0.5
        """The margin of the loss."""
        negatives: Annotated[PositiveCount, OnlyIf(lambda run: False)] = 1

        def check(self, given: Values) -> None:
            if self.negatives != 1:
                raise InputError(
                    "negatives: the margin recipe has one per triple; use adversarial or softmax"
                )

    settings: Settings
    usual_batch = 4800
    constrains_entities = True
    mostly_zero = True  # soon only a tenth of the pairs violate the margin

    def __init__(self, scorer: Scorer, rng: Rng, compiled: bool) -> None:
        super().__init__(scorer, rng, compiled)
        self.margin = self.number(self.settings.margin)

    def loss(self, positive: Tensor, negative: Tensor, usable: Tensor) -> Tensor:
        return ((self.margin + positive - negative).relu() * usable).squeeze(-1)
