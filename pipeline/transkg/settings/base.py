"""What all settings share: strict numbers, no unknown keys, errors that name the key."""

from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictBool, ValidationError

from transkg.errors import InputError


def _no_booleans(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value  # or `true` would count as 1


# Numbers may arrive as text: some YAML writers leave 1e-5 as a string.
Integer = Annotated[int, BeforeValidator(_no_booleans)]
Number = Annotated[float, BeforeValidator(_no_booleans), Field(allow_inf_nan=False)]

Count = Annotated[Integer, Field(ge=0, description="a whole number, 0 or more")]
PositiveCount = Annotated[Integer, Field(ge=1, description="a whole number, 1 or more")]
Positive = Annotated[Number, Field(gt=0, description="a number above 0")]
NonNegative = Annotated[Number, Field(ge=0, description="a number, 0 or more")]
Share = Annotated[Number, Field(ge=0, le=1, description="a number from 0 to 1")]
Seed = Annotated[Integer, Field(ge=0, lt=2**63, description="a whole number, 0 or more")]
Norm = Annotated[Integer, Field(ge=1, le=2, description="1 or 2")]
Switch = Annotated[StrictBool, Field(description="true or false")]
Device = Annotated[
    str,
    Field(pattern=r"^(auto|cpu|cuda(:(0|[1-9]\d?))?)$", description="auto, cpu, cuda or cuda:N"),
]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @classmethod
    def parse(cls, values: Any, where: str = "") -> Self:
        """Validate `values`, which stand under the key `where` in params.yaml."""
        values = mapping(values, where)
        prefix = f"{where}." if where else ""
        for key in values:
            if key not in cls.model_fields:
                raise unknown("setting", f"{prefix}{key}", str(key), list(cls.model_fields))
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            key = str(fault["loc"][0])
            accepts = cls.model_fields[key].description or fault["msg"].partition("should be ")[2]
            raise InputError(f"{prefix}{key} must be {accepts}, got {values.get(key)!r}") from None


def mapping(values: Any, where: str) -> dict[Any, Any]:
    """A section of params.yaml. One whose lines are all commented out is empty."""
    if not isinstance(values, dict | None):
        raise InputError(f"{where or 'the file'} must hold `key: value` pairs, got {values!r}")
    return values or {}


def unknown(kind: str, where: str, name: str, known: list[str]) -> InputError:
    hint = "".join(f" Did you mean {close}?" for close in get_close_matches(name, known, n=1))
    return InputError(f"{where}: unknown {kind} {name!r}.{hint} Accepted: {', '.join(known)}")
