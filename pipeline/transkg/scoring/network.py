"""The small network of a re-ranker or a calibrator. Its output corrects a simpler score.

Its two hidden layers serve all relations. A relation that had enough examples also has a gain and
a shift in the first layer, and a linear term, of its own.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear, relu

from transkg.models.base.model import Weights

AT_ONCE = 2**13  # pairs, whose layers fit a cache


@dataclass(frozen=True, eq=False)
class Network:
    """It works on the CPU, where its inputs are made."""

    tables: Weights

    def outputs(self, inputs: np.ndarray, relations: np.ndarray) -> np.ndarray:
        """(n, k), from (n, k, columns) inputs and (n,) relations, which for a re-ranker are directed."""
        height = max(1, AT_ONCE // inputs.shape[1])
        chunks = zip(*(torch.from_numpy(x).split(height) for x in (inputs, relations)), strict=True)
        return torch.cat([self(self.standardised(x), asked) for x, asked in chunks]).numpy()

    def standardised(self, inputs: Tensor) -> Tensor:
        """(..., inputs of the network), from (..., columns)."""
        tables = self.tables
        return (
            compressed(inputs[..., tables["used"]]).sub_(tables["mean"]).div_(tables["deviation"])
        )

    def __call__(self, standardised: Tensor, relations: Tensor) -> Tensor:
        tables, rows = self.tables, self.tables["rows"][relations]
        gain, shift, own = (
            tables[name].index_select(0, rows)[:, None] for name in ("gain", "shift", "linear")
        )
        first = torch.addcmul(
            shift + tables["first_bias"], linear(standardised, tables["first"]), 1 + gain
        )
        second = relu(linear(relu(first), tables["second"], tables["second_bias"]))
        return second @ tables["last"] + (standardised @ own.mT)[..., 0]


def compressed(columns: Tensor) -> Tensor:
    """Each column twice: for its large values, and for its small ones."""
    sizes = columns.abs()
    return torch.cat([(sizes + 1).log_().copysign_(columns), sizes.add_(0.01).log_()], -1)
