"""Where a dataset comes from, and how it is sampled, split and evaluated."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from transkg.settings.base import Number, PositiveCount, Seed, Settings, Switch

BENCHMARKS = ("dbpedia98k", "fb13", "fb15k", "fb15k237", "umls", "wn11", "wn18", "wn18rr")
BUILT_IN = ("geo", "dbpedia", *BENCHMARKS)


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [] if value is None else [value]


Files = Annotated[list[str], BeforeValidator(_listed), Field(description="a list of files")]
HeldOut = Annotated[Number, Field(gt=0, lt=1, description="a share above 0 and below 1")]


class SourceSettings(Settings):
    triples: Files = []
    splits: str | None = Field(default=None, description="a folder")
    ontology: Files = []
    types: Files = []


class SampleSettings(Settings):
    entities: PositiveCount = 98_000
    triples: PositiveCount = 600_000
    seed: Seed = 0


class SplitSettings(Settings):
    valid: HeldOut = 0.1
    test: HeldOut = 0.1
    seed: Seed = 0
    group_pairs: Switch | Literal["auto"] = Field("auto", description="auto, true or false")


class EvaluateSettings(Settings):
    hits_at: Annotated[list[PositiveCount], BeforeValidator(_listed)] = Field(
        [1, 3, 10], description="a list of whole numbers, 1 or more"
    )
    facts: PositiveCount | Literal["auto", "all"] = Field(
        "auto", description="auto, all, or a whole number, 1 or more"
    )
