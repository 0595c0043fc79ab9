"""TransET+: TransET in which a slot's vector c is its type's plus a residual of its own.

The head's c is also rotated, by an angle for each frequency that starts at random. That lets a
symmetric relation lead away from the query's own entity. The model's other parts are settings that
any model can have: reciprocal relations, softmax and evidence.
"""

from dataclasses import replace
from typing import Annotated

from torch import Tensor

from transkg.models.base import fourier
from transkg.models.base.embedding import Rows
from transkg.models.base.parameter import Parameter, angles, constant
from transkg.models.transet import TransET
from transkg.settings.base import NonNegative, Switch
from transkg.settings.run import OnlyIf

RESIDUALS = {"domain": "domain_residual", "range": "range_residual"}


class TransETPlus(TransET):
    class Settings(TransET.Settings):
        recipes = ("softmax",)
        defaults = {"sampler": "typed", "reverse": True, "evidence": True, "rotation": True}
        rotation: Switch = False  # which is what a folder means if it does not say
        """Rotate the head's kernel. It helps symmetric relations, and slows the first epochs."""
        # c acts on every triple of its slots, and at Adagrad's full rate it overfits.
        kernel_rate: Annotated[NonNegative, OnlyIf(lambda run: run.optimiser == "adagrad")] = 0.05
        """The kernels' share of Adagrad's `lr`."""

    settings: Settings

    def parameters(self) -> dict[str, Parameter]:
        tables, rate = super().parameters(), self.settings.kernel_rate
        (size,) = tables["kernel"].row_shape
        tables["kernel"] = replace(tables["kernel"], adagrad_scale=rate)
        tables |= dict.fromkeys(
            RESIDUALS.values(), Parameter(size, constant(0.0), adagrad_scale=rate)
        )
        return tables | ({"angle": angles(size // 2)} if self.settings.rotation else {})

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        vectors = {slot: rows[slot] + rows[residual] for slot, residual in RESIDUALS.items()}
        if self.settings.rotation:
            rotation = fourier.Spectrum(rows["angle"].cos(), rows["angle"].sin())
            vectors["domain"] = fourier.correlate(vectors["domain"], rotation).joined()
        return super().prepare(rows | vectors, relations)
