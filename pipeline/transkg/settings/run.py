"""The settings of one training run. docs/settings.md explains each."""

from typing import Annotated, Literal

from pydantic import Field

from transkg.settings.base import (
    Count,
    Device,
    Integer,
    NonNegative,
    Number,
    Positive,
    PositiveCount,
    Seed,
    Settings,
    Share,
    Switch,
)

Automatic = Annotated[PositiveCount | None, Field(description="auto, or a whole number, 1 or more")]


class RunSettings(Settings):
    """A run reads only some of these, and each model has defaults of its own: see catalogue.py."""

    model: str = Field("transet", description="a model's name")
    seed: Seed = 0
    repeats: PositiveCount = 1
    device: Device = "auto"
    compile: Literal["auto", "always", "never"] = "auto"

    dim: PositiveCount = 100
    reverse: Switch = False
    neighbourhood: Literal["none", "scoring", "loss"] = "none"
    neighbour_weight: Share | None = Field(None, description="auto, or a number from 0 to 1")
    evidence: Switch = False
    path_length: Integer | None = Field(
        None, ge=1, le=6, description="auto, or a number from 1 to 6"
    )

    recipe: Literal["margin", "adversarial", "softmax"] = "margin"
    optimiser: Literal["sgd", "adagrad"] = "sgd"
    lr: Positive = 0.1
    batch_size: Automatic = None
    shared_rows: Literal["mean", "sum"] = "mean"
    margin: NonNegative = 0.5
    negatives: PositiveCount = 1
    temperature: NonNegative = 1.0
    squared: Switch = False
    n3: NonNegative = 0.0
    negative_weight: Positive = 1.0
    precision: Literal["auto", "float32", "bfloat16"] = "auto"

    epochs: PositiveCount = 500
    patience: Count = 3
    min_gain: NonNegative = 0.002
    lr_decay: Share = 0.5
    stop_on: Literal["mrr", "accuracy"] = "mrr"
    check_every: PositiveCount = 20
    check_facts: PositiveCount = 2000

    sampler: Literal["uniform", "bernoulli", "typed", "typed_bernoulli", "typed_by_size"] = (
        "uniform"
    )
    rho: Share = 0.3
    type_boost: NonNegative = 10.0
    slot_types: Literal["declared", "inferred"] = "declared"
    near: Share = 0.0
    near_count: PositiveCount = 50
    near_every: PositiveCount = 25

    # Of single models.
    norm: Integer = Field(2, ge=1, le=2, description="1 or 2")
    type_rate: NonNegative = 0.01
    slack: NonNegative = 0.1
    relation_dim: Automatic = None
    encoder: Literal["whe", "rhe"] = "whe"
    levels: PositiveCount = 3
    eta: Number = Field(0.1, gt=0, lt=1, description="a number above 0 and below 1")
    attribute_values: Count = 50
    correlation: NonNegative = 0.1
    factors: PositiveCount = 200
    mixture_limit: Positive = 1.0
    slices: PositiveCount = 2

    @property
    def typed(self) -> bool:
        return self.sampler.startswith("typed")
