"""TransET+: TransET in which a slot's kernel is its type's plus a residual of its own.

The residuals start at zero, so a rare relation stays near what its types have learnt. The model's
other parts are settings that any model can have: `reverse`, the softmax recipe and `evidence`.
"""

import torch
from torch import Tensor

from transkg.graph.graph import SLOTS
from transkg.models.base import Rows, Weights
from transkg.models.transet import TransET

RESIDUALS = {slot: f"{slot}_residual" for slot in SLOTS.values()}


class TransETPlus(TransET):
    relation_tables = ("shift", *RESIDUALS.values())

    def initial_weights(self) -> Weights:
        weights = super().initial_weights()
        return weights | {table: torch.zeros_like(weights[table]) for table in RESIDUALS.values()}

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        kernels = {slot: rows[slot] + rows[residual] for slot, residual in RESIDUALS.items()}
        return super().prepare(rows | kernels, relations)

    def adagrad_rate(self, table: str) -> float:
        # A kernel acts on every fact of its slots, and at the full rate it overfits.
        return 1.0 if table in ("entity", "shift") else 0.3
