"""A head combines a model's distance with the values of features."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any, ClassVar

import numpy as np
from torch import Tensor

from transkg.scoring.feature import Combiner, Feature


class Head(ABC):
    name: ClassVar[str]  # as the metrics call it

    def scales(self, relations: np.ndarray) -> np.ndarray | None:
        """What the model's distance is first multiplied by, for each of these directed relations."""
        return None

    @abstractmethod
    def combiners(self, features: Sequence[Feature]) -> list[Combiner]:
        """One for each feature."""


@dataclass(frozen=True, eq=False)
class LinearHead(Head):
    """The first stage of evidence: distance = w₀ · the model's distance − Σ w_i · feature_i."""

    name = "evidence"
    weights: np.ndarray  # (directed relations, 1 + the features' first-stage columns)

    def scales(self, relations: np.ndarray) -> np.ndarray:
        return self.weights[relations, 0]

    def combiners(self, features: Sequence[Feature]) -> list[Combiner]:
        firsts = list(accumulate((each.first_stage_columns for each in features), initial=1))
        return [Combiner(partial(self._weighted_sum, first), Tensor.sub_) for first in firsts[:-1]]

    def _weighted_sum(self, first: int, values: Sequence[Any], relations: np.ndarray) -> Any:
        return sum(
            self.weights[:, n].take(relations) * each for n, each in enumerate(values, first)
        )


@dataclass(frozen=True)
class ProductHead(Head):
    """TransRFT's ω: distance = the model's distance × Π (1 − λ · feature_i)."""

    name = "neighbourhood"
    strength: float  # λ

    def omega(self, values: Sequence[Any], relations: Any = None) -> Any:
        """Of arrays when scoring, and of tensors in the loss."""
        return math.prod([1 - self.strength * each for each in values])

    def combiners(self, features: Sequence[Feature]) -> list[Combiner]:
        return [Combiner(self.omega, Tensor.mul_)] * len(features)
