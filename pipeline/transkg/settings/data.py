"""Where a dataset comes from, and how it is sampled, split and evaluated."""

from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field, StrictInt

from transkg.settings.base import Number, PositiveCount, Seed, Settings, Switch

BENCHMARKS = (
    "codex_m",
    "dbpedia98k",
    "fb13",
    "fb15k",
    "fb15k237",
    "umls",
    "wn11",
    "wn18",
    "wn18rr",
)
BUILT_IN = ("geo", "dbpedia", *BENCHMARKS)


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [] if value is None else [value]


Files = Annotated[list[str], BeforeValidator(_listed), Field(description="a list of files")]
HeldOut = Annotated[Number, Field(gt=0, lt=1, description="a share above 0 and below 1")]


def _text_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError as error:
        raise ValueError(error) from None
    return name


Title = Annotated[StrictInt, Field(ge=1)] | Annotated[str, Field(min_length=1)] | None
TripleRole = Literal["head", "relation", "tail", "label", "negated", "head_type", "tail_type"]
NodeRole = Literal["id", "name", "description", "type"]


def _columns(roles: Any) -> Any:
    accepts = f"a column's name, or its position from 1, for any of {', '.join(get_args(roles))}"
    return Field(None, description=accepts)


class TableSettings(Settings):
    """How to read tables that do not make it plain themselves."""

    columns: dict[TripleRole, Title] | None = _columns(TripleRole)
    node_columns: dict[NodeRole, Title] | None = _columns(NodeRole)
    encoding: Annotated[str, AfterValidator(_text_encoding)] = Field(
        default="UTF-8", description="the name of an encoding, such as cp1252 or utf-16"
    )


class SourceSettings(TableSettings):
    triples: Files = []
    splits: str | None = Field(default=None, description="a folder")
    ontology: Files = []
    types: Files = []
    nodes: Files = []


class SampleSettings(Settings):
    entities: PositiveCount = 98_000
    """How many entities a dense sample keeps."""
    triples: PositiveCount = 600_000
    """How many triples it keeps."""
    seed: Seed = 0
    """Of the sample."""


class SplitSettings(Settings):
    valid: HeldOut = 0.1
    """The share of the triples to choose by."""
    test: HeldOut = 0.1
    """The share to report on."""
    seed: Seed = 0
    """Of the split. A ready split reads only this, for its false triples."""
    group_pairs: Switch | Literal["auto"] = Field("auto", description="auto, true or false")
    """`auto` splits symmetric, inverse and twin relations by entity pair; `true` all; `false` none."""


class EvaluateSettings(Settings):
    hits_at: Annotated[list[PositiveCount], BeforeValidator(_listed)] = Field(
        [1, 3, 10], description="a list of whole numbers, 1 or more"
    )
    """The k of Hits@k."""
    facts: PositiveCount | Literal["auto", "all"] = Field(
        "auto", description="auto, all, or a whole number, 1 or more"
    )
    """How many triples to rank, or `all`. `auto` is all, but 5,000 once test triples × entities pass 10¹²."""
