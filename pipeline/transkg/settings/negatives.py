"""The settings of a loss that draws each triple's own negatives."""

from typing import Annotated, Literal

from transkg.settings.base import NonNegative, PositiveCount, Share
from transkg.settings.run import OnlyIf, RunSettings, SlotSource

Sampler = Literal["uniform", "bernoulli", "typed", "typed_bernoulli", "typed_by_size"]


class SamplerSettings(RunSettings):
    sampler: Sampler = "uniform"
    type_boost: Annotated[NonNegative, OnlyIf(lambda run: run.sampler == "typed_by_size")] = 10.0
    slot_types: Annotated[SlotSource, OnlyIf(lambda run: "typed" in run.sampler)] = "auto"
    near: Share = 0.0
    near_count: Annotated[PositiveCount, OnlyIf(lambda run: run.near)] = 50
    near_every: Annotated[PositiveCount, OnlyIf(lambda run: run.near)] = 25
