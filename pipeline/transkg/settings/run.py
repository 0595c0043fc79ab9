"""The settings of one training run. docs/settings.md explains each."""

from typing import Literal

from pydantic import Field

from transkg.settings.base import (
    Count,
    Device,
    Integer,
    NonNegative,
    Positive,
    PositiveCount,
    Seed,
    Settings,
    Share,
)


class RunSettings(Settings):
    """A run reads only some of these, and each model has defaults of its own: see catalogue.py."""

    model: str = Field("transet", description="a model's name")
    seed: Seed = 0
    device: Device = "auto"
    compile: Literal["auto", "always", "never"] = "auto"

    recipe: Literal["margin"] = "margin"
    dim: PositiveCount = 100
    norm: Integer = Field(2, ge=1, le=2, description="1 or 2")
    margin: Positive = 0.5
    lr: Positive = 0.01
    lr_decay: Share = 0.5
    batch_size: PositiveCount = 4800
    shared_rows: Literal["mean", "sum"] = "mean"

    epochs: PositiveCount = 500
    patience: Count = 3
    stop_on: Literal["mrr", "accuracy"] = "mrr"
    check_every: PositiveCount = 20
    check_facts: PositiveCount = 2000

    sampler: Literal["uniform", "bernoulli", "typed", "typed_bernoulli"] = "uniform"
    rho: Share = 0.3
    near: Share = 0.0
    near_count: PositiveCount = 50
    near_every: PositiveCount = 25

    slot_types: Literal["declared", "inferred"] = "declared"
    type_rate: NonNegative = 0.1

    slack: NonNegative = 0.1
    neighbourhood: Literal["scoring", "loss", "none"] = "none"
    neighbour_weight: Share | None = Field(None, description="auto, or a number from 0 to 1")

    @property
    def typed(self) -> bool:
        return self.sampler.startswith("typed")
