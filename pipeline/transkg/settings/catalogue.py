"""The models by name: which settings each reads, and its defaults. Needs no torch."""

from dataclasses import dataclass, field
from typing import Any

from transkg.errors import InputError
from transkg.settings.base import mapping, unknown
from transkg.settings.run import RunSettings

Values = dict[str, Any]


@dataclass(frozen=True)
class Entry:
    own: tuple[str, ...] = ()  # the settings that it reads beyond those of its recipe
    defaults: Values = field(default_factory=dict)
    learns: bool = True


MODELS = {
    "popularity": Entry(learns=False),
    "transe": Entry(("norm",)),
    "transh": Entry(("norm",)),
    "transet": Entry(("norm", "slot_types", "type_rate"), {"sampler": "typed"}),
    "transrft": Entry(("norm", "slack"), {"norm": 1, "neighbourhood": "scoring"}),
}

# L1 distances are about √dim times L2's, and so are their gradients.
BY_NORM = {1: {"lr": 0.02, "margin": 3.0}, 2: {"lr": 0.1, "margin": 0.5}}

OWN_SETTINGS = {key for entry in MODELS.values() for key in entry.own}
SAMPLER_SETTINGS = {"rho", "slot_types"}  # of the typed samplers


def entry(model: Any, where: str = "model") -> Entry:
    if not isinstance(model, str) or model not in MODELS:
        raise unknown("model", where, str(model), list(MODELS))
    return MODELS[model]


def check_layer(values: Any, where: str, model: str | None = None) -> Values:
    """One layer of settings, validated. `auto` stands for the model's default."""
    values = mapping(values, where)
    RunSettings.parse(
        {k: v for k, v in values.items() if v != "auto" or k not in RunSettings.model_fields}, where
    )
    if model:
        for key in sorted(values.keys() & OWN_SETTINGS - SAMPLER_SETTINGS - {*entry(model).own}):
            readers = ", ".join(name for name, each in MODELS.items() if key in each.own)
            raise InputError(
                f"{where and f'{where}.'}{key}: {model} has no such setting, only {readers}"
            )
    return values


def run_settings(values: Values) -> RunSettings:
    """The model's defaults, overridden by `values`."""
    chosen = {key: value for key, value in values.items() if value != "auto"}
    chosen = entry(chosen["model"]).defaults | chosen
    return RunSettings.parse(BY_NORM[RunSettings.parse(chosen).norm] | chosen)


def in_use(settings: RunSettings) -> Values:
    """The settings that the run reads, and so the only ones whose change can re-run it."""
    model = MODELS[settings.model]
    if not model.learns:
        return {"model": settings.model}
    unread = OWN_SETTINGS | SAMPLER_SETTINGS
    if settings.typed:
        unread -= SAMPLER_SETTINGS
    if not settings.near:
        unread |= {"near_count", "near_every"}
    if settings.neighbourhood == "none":
        unread |= {"neighbour_weight"}
    return settings.model_dump(exclude=unread - {*model.own})
