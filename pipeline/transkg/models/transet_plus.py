"""TransET+: TransET in which a slot's vector c is its type's plus a residual of its own.

The residuals start at zero, so a rare relation stays near what its types have learnt. The model's
other parts are settings that any model can have: reciprocal relations, softmax and evidence.
"""

from dataclasses import replace

from torch import Tensor

from transkg.models.base.embedding import Rows
from transkg.models.base.parameter import Parameter, constant
from transkg.models.transet import TransET

RESIDUALS = {"domain": "domain_residual", "range": "range_residual"}
SLOWER = 0.3  # c acts on every triple of its slots, and at Adagrad's full rate it overfits


class TransETPlus(TransET):
    class Settings(TransET.Settings):
        defaults = {"recipe": "softmax", "reverse": True, "evidence": True}
        by_recipe = {"softmax": {"temperature": 5.0, "negative_weight": 20.0}}

    def parameters(self) -> dict[str, Parameter]:
        tables = super().parameters()
        residual = Parameter(tables["kernel"].size, constant(0.0), adagrad_scale=SLOWER)
        tables["kernel"] = replace(tables["kernel"], adagrad_scale=SLOWER)
        return tables | dict.fromkeys(RESIDUALS.values(), residual)

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        vectors = {slot: rows[slot] + rows[residual] for slot, residual in RESIDUALS.items()}
        return super().prepare(rows | vectors, relations)
