"""The models by name: which settings each reads, and its defaults. Needs no torch."""

from dataclasses import dataclass, field
from typing import Any, Literal

from transkg.errors import InputError
from transkg.settings.base import mapping, unknown
from transkg.settings.run import RunSettings

Values = dict[str, Any]


@dataclass(frozen=True)
class Entry:
    score: Literal["distance", "product", "count"]
    own: tuple[str, ...] = ()  # the settings that it reads beyond those of its recipe
    defaults: Values = field(default_factory=dict)
    factorised: bool = True  # a matrix product with the candidates (if L2, for a distance)
    by_recipe: dict[str, Values] = field(default_factory=dict)  # defaults under one recipe only


SOFTMAX, ADVERSARIAL, L1 = {"recipe": "softmax"}, {"recipe": "adversarial"}, {"norm": 1}
PLUS = {"reverse": True, "evidence": True, "negative_weight": 20.0}

# fmt: off
MODELS = {
    "popularity":   Entry("count"),
    "transe":       Entry("distance", ("norm",)),
    "transh":       Entry("distance", ("norm",)),
    "transr":       Entry("distance", ("norm", "relation_dim"), factorised=False),
    "transd":       Entry("distance", ("norm",)),
    "transet":      Entry("distance", ("norm", "slot_types", "type_rate"), {"sampler": "typed"}),
    "transet_plus": Entry("distance", ("norm", "slot_types", "type_rate"), SOFTMAX | PLUS,
                          by_recipe={"softmax": {"temperature": 5.0}}),
    "transrft":     Entry("distance", ("norm", "slack"), L1 | {"neighbourhood": "scoring"}, factorised=False),
    "tkrl":         Entry("distance", ("norm", "encoder", "levels", "eta"), {"sampler": "typed_by_size"},
                          factorised=False),
    "krear":        Entry("distance", ("norm", "attribute_values", "correlation"), factorised=False),
    "unstructured": Entry("distance", ("norm",)),
    "se":           Entry("distance", ("norm",), L1 | ADVERSARIAL, factorised=False),
    "sme_linear":   Entry("product", (), SOFTMAX),
    "sme_bilinear": Entry("product", ("relation_dim",), SOFTMAX),
    "lfm":          Entry("product", ("factors", "mixture_limit"), SOFTMAX),
    "ntn":          Entry("product", ("slices",), ADVERSARIAL, factorised=False),
    "distmult":     Entry("product", (), SOFTMAX),
    "complex":      Entry("product", (), SOFTMAX | {"reverse": True}),
    "rotate":       Entry("distance", ("norm",), L1 | ADVERSARIAL),
}
# fmt: on

# Defaults by recipe, then by the scale of the score: an L1 distance is about √dim times an L2.
RECIPES: dict[str, Values] = {
    "margin": {},
    "adversarial": {"optimiser": "adagrad", "negatives": 4, "epochs": 100, "check_every": 5},
    "softmax": {"optimiser": "adagrad", "negatives": 256, "epochs": 60, "check_every": 3},
}
SCALES: dict[str, dict[str, Values]] = {
    "margin": {
        "L1": {"lr": 0.02, "margin": 3.0},
        "L2": {"lr": 0.1, "margin": 0.5},
        "product": {"lr": 0.1, "margin": 0.5},
    },
    "adversarial": {
        "L1": {"lr": 0.1, "margin": 9.0},
        "L2": {"lr": 0.3, "margin": 6.0},
        "product": {"lr": 0.1, "margin": 0.0},
    },
    "softmax": {
        "L2": {"lr": 0.1, "temperature": 6.0, "n3": 0.02},
        "product": {"lr": 0.1, "n3": 0.02},
    },
}

EVIDENCE = ("evidence", "path_length")
OWN_SETTINGS = {key for entry in MODELS.values() for key in entry.own}


def entry(model: Any, where: str = "model") -> Entry:
    if not isinstance(model, str) or model not in MODELS:
        raise unknown("model", where, str(model), list(MODELS))
    return MODELS[model]


def check_layer(values: Any, where: str, model: str | None = None) -> Values:
    """One layer of settings, validated. `auto` stands for the default."""
    values = mapping(values, where)
    fields = RunSettings.model_fields
    RunSettings.parse({k: v for k, v in values.items() if v != "auto" or k not in fields}, where)
    foreign = OWN_SETTINGS - {"slot_types", *entry(model).own} if model else set()
    if key := min(values.keys() & foreign, default=None):
        readers = ", ".join(name for name, each in MODELS.items() if key in each.own)
        raise InputError(
            f"{where and f'{where}.'}{key}: not a setting of {model}, only of {readers}"
        )
    return values


def run_settings(values: Values) -> RunSettings:
    """`values`, over the defaults of their model, over those of its recipe."""
    given = {key: value for key, value in values.items() if value != "auto"}
    model = entry(given["model"])
    if given.get("evidence"):  # which includes what ω knows
        given = {"neighbourhood": "none"} | given
    basis = RunSettings.parse(model.defaults | given)
    if model.score == "count":
        return basis.model_copy(update={"neighbourhood": "none"})
    _refuse_nonsense(basis, model, given)
    scale = f"L{basis.norm}" if model.score == "distance" else model.score
    defaults = RECIPES[basis.recipe] | SCALES[basis.recipe][scale] | model.defaults
    return RunSettings.parse(defaults | model.by_recipe.get(basis.recipe, {}) | given)


def _refuse_nonsense(settings: RunSettings, model: Entry, given: Values) -> None:
    if settings.recipe == "softmax":
        if not model.factorised:
            able = ", ".join(
                name for name, each in MODELS.items() if each.factorised and each.score != "count"
            )
            raise InputError(
                f"recipe: softmax needs a score that is a matrix product, as in {able}. "
                f"For {settings.model}, use margin or adversarial"
            )
        if model.score == "distance" and settings.norm == 1:
            raise InputError(
                "recipe: softmax needs `norm: 2`, since an L1 distance is no matrix product"
            )
        if not settings.temperature:
            raise InputError(
                "temperature must be above 0 with recipe: softmax, or nothing is learnt"
            )
        if settings.neighbourhood == "loss":
            raise InputError(
                "neighbourhood: loss needs the margin or adversarial recipe; use scoring"
            )
        if settings.near or given.get("sampler", "uniform") != "uniform":
            raise InputError(
                "sampler and near choose each fact's own negatives, and recipe: softmax shares them "
                "across a batch; remove them, or use margin or adversarial"
            )
    if settings.recipe == "margin" and settings.negatives != 1:
        raise InputError(
            "negatives: the margin recipe has one per fact; use adversarial or softmax"
        )
    if settings.neighbourhood != "none" and settings.evidence:
        raise InputError("evidence includes the neighbourhood; set one of the two off")
    if settings.neighbourhood != "none" and model.score != "distance":
        raise InputError(
            f"neighbourhood scales a distance, and {settings.model} has none; set it to none"
        )


def in_use(settings: RunSettings) -> Values:
    """The settings that the run reads, and so the only ones whose change can re-run it."""
    model, recipe = MODELS[settings.model], settings.recipe
    if model.score == "count":
        return settings.model_dump(include={"model", "device", *EVIDENCE * settings.evidence})
    sampled, sgd = recipe != "softmax", settings.optimiser == "sgd"
    typed, by_size = sampled and settings.typed, settings.sampler == "typed_by_size"
    read = {key: key in model.own for key in OWN_SETTINGS} | {
        "margin": sampled,
        "sampler": sampled,
        "near": sampled,
        "near_count": settings.near > 0,
        "near_every": settings.near > 0,
        "rho": typed and not by_size,
        "type_boost": typed and by_size,
        "slot_types": typed or "slot_types" in model.own,
        "negatives": recipe != "margin",
        "temperature": recipe != "margin",
        "n3": not sampled,
        "negative_weight": not sampled,
        "precision": not sampled,
        "squared": not sampled and model.score == "distance",
        "shared_rows": sgd,
        "type_rate": sgd and "type_rate" in model.own,
        "path_length": settings.evidence,
        "neighbour_weight": settings.neighbourhood != "none",
    }
    return settings.model_dump(exclude={key for key, used in read.items() if not used})
