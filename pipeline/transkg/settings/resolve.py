"""From the values that a user gives to the settings of one run, with every default filled in."""

from functools import cache
from typing import Any

from pydantic import create_model

from transkg.errors import InputError
from transkg.settings.base import mapping, unknown
from transkg.settings.parts import (
    Kind,
    ModelSource,
    is_users_own,
    model_class,
    model_name,
    names,
    part_settings,
)
from transkg.settings.run import RunSettings, Values
from transkg.settings.tuning import RECIPE, REQUIRED, TUNED

Part = type[RunSettings]  # the `Settings` of a model, a loss or a feature

MODELS = names("model")


def model_settings(model: Any, where: str = "model") -> Part:
    if is_users_own(model):
        return model_class(model).Settings
    if model not in MODELS:
        raise unknown("model", where, str(model), [*MODELS, "or your own as file.py:Class"])
    return part_settings("model", model)


def accepted_by(*models: ModelSource) -> Part:
    """Every setting that a run of one of these models could have, with any loss and features."""
    kinds: tuple[Kind, ...] = ("recipe", "feature")
    others = [part_settings(kind, name) for kind in kinds for name in names(kind)]
    return _joined(*dict.fromkeys(map(model_settings, models)), *others)


def check_layer(values: Any, where: str, *models: ModelSource) -> Values:
    """One layer of settings for runs of these models, validated. `auto` stands for the default."""
    values, accepted = mapping(values, where), accepted_by(*models)
    for key in sorted(values.keys() - accepted.model_fields.keys(), key=str):
        if readers := [name for name in MODELS if key in model_settings(name).model_fields]:
            raise InputError(
                f"{where and f'{where}.'}{key}: not a setting of {model_name(models[0])}, "
                f"only of {', '.join(readers)}"
            )
    fields = accepted.model_fields
    accepted.parse({k: v for k, v in values.items() if v != "auto" or k not in fields}, where)
    return values


def run_settings(values: Values) -> RunSettings:
    """`values`, over the defaults of their model, over those of its loss.

    Unless they name a recipe, it is the first of the model's own that suits them and reads the most.
    If their `dataset` is a benchmark, its tuning replaces the defaults, and has no say in the recipe.
    """
    given = {key: value for key, value in values.items() if value != "auto"}
    dataset = given.pop("dataset", None)
    given = REQUIRED.get(dataset, {}) | given
    model = model_settings(given["model"])
    if given.get("evidence"):  # which includes what the neighbourhood knows
        given = {"neighbourhood": "none"} | given
    if not model.learns:
        return exact_settings(given | {"neighbourhood": "none"})
    possible, faults = [], []
    for recipe in [given["recipe"]] if "recipe" in given else model.recipes:
        try:
            possible.append(_with_defaults(model, recipe, given))
        except InputError as fault:
            faults.append(fault)
    if not possible:
        raise faults[-1]

    def merit(settings: RunSettings) -> tuple[bool, int]:
        parts = model, part_settings("recipe", settings.recipe)
        suits = all(part.suits(settings, given) for part in parts)
        return suits, len(given.keys() & settings.in_use().keys())

    settings = max(possible, key=merit)
    if settings.recipe == RECIPE and (tuned := TUNED.get(dataset, {}).get(settings.model)):
        return _with_defaults(model, RECIPE, tuned | given)
    return settings


def _with_defaults(model: Part, recipe: Any, given: Values) -> RunSettings:
    chosen = given | {"recipe": recipe}
    basis = exact_settings(model.defaults | model.by_recipe.get(str(recipe), {}) | chosen)
    parts, defaults = _parts(given["model"], recipe, basis.feature_names), Values()
    for part in reversed(parts):
        defaults |= part.defaults | part.by_scale.get(basis.scale, {})
        for key in (basis.recipe, f"{basis.recipe} {basis.scale}"):
            defaults |= part.by_recipe.get(key, {})
    settings = exact_settings(defaults | chosen)
    for check in dict.fromkeys([*(part.check for part in parts), RunSettings.check]):
        check(settings, given)
    return settings


def exact_settings(values: Values) -> RunSettings:
    """Settings that take no default from a model or a loss, as for a run that was stored.

    Keys that belong to none of the run's parts are left out.
    """
    source, named = values["model"], values | {"model": model_name(values["model"])}
    common = RunSettings.parse({k: v for k, v in named.items() if k in RunSettings.model_fields})
    own = _for_run(source, _parts(source, common.recipe, common.feature_names))
    return own.parse({key: value for key, value in named.items() if key in own.model_fields})


def _parts(source: ModelSource, recipe: str, features: tuple[str, ...]) -> tuple[Part, ...]:
    model = model_settings(source)
    loss = [part_settings("recipe", recipe)] if model.learns else []
    return model, *loss, *(part_settings("feature", name) for name in features)


@cache
def _joined(*parts: Part) -> Part:
    """One class with the settings of all the parts. Where they differ, the earlier part wins."""
    fields: dict[str, Any] = {
        key: (field.annotation, field)
        for part in reversed(parts)
        for key, field in part.model_fields.items()
        if key not in RunSettings.model_fields
    }
    return create_model("RunSettings", __base__=RunSettings, **fields)


@cache
def _for_run(source: ModelSource, parts: tuple[Part, ...]) -> Part:
    def reduced(settings: RunSettings) -> tuple[Any, ...]:  # pickle cannot find this class by name
        return exact_settings, (settings.model_dump() | {"model": source},)

    own: Any = create_model("RunSettings", __base__=_joined(*parts))
    own.source, own.learns, own.__reduce__ = source, parts[0].learns, reduced
    return own
