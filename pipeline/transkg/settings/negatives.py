"""The settings of a loss that draws each triple's own negatives."""

from typing import Annotated, Literal

from transkg.settings.base import NonNegative, PositiveCount, Share
from transkg.settings.run import OnlyIf, RunSettings, SlotSource

Sampler = Literal["uniform", "bernoulli", "typed", "typed_bernoulli", "typed_by_size"]


class SamplerSettings(RunSettings):
    sampler: Sampler = "uniform"
    """`uniform`, `bernoulli`, `typed` or `typed_bernoulli`, which go by `rho`, or TKRL's `typed_by_size`."""
    type_boost: Annotated[NonNegative, OnlyIf(lambda run: run.sampler == "typed_by_size")] = 10.0
    """In `typed_by_size`, a member of the type weighs as much as this many other entities, plus one."""
    slot_types: Annotated[SlotSource, OnlyIf(lambda run: "typed" in run.sampler)] = "auto"
    """`declared` uses the domains and ranges, and `inferred` guesses the missing ones from train.
    `auto` is `declared`, but gives each slot its own type if the graph declares none."""
    near: Share = 0.0
    """The share of negatives taken from the replaced entity's nearest."""
    near_count: Annotated[PositiveCount, OnlyIf(lambda run: run.near)] = 50
    """How many count as nearest."""
    near_every: Annotated[PositiveCount, OnlyIf(lambda run: run.near)] = 25
    """Epochs between searches for them, each of which compares all pairs of entities."""
