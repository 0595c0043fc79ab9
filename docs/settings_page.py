"""Writes the tables of settings.md from the code: python docs/settings_page.py

In the page, `<!-- settings: NAME -->` stands before the table that the function NAME makes.
"""

import ast
import inspect
import json
import re
from functools import cache
from itertools import pairwise
from pathlib import Path
from textwrap import dedent

from transkg.settings.data import EvaluateSettings, SampleSettings, SplitSettings
from transkg.settings.parts import names, part_class
from transkg.settings.resolve import MODELS, accepted_by, run_settings
from transkg.settings.run import RunSettings
from transkg.settings.tuning import REQUIRED, TUNED
from transkg.writing import write_text

PAGE = Path(__file__).with_name("settings.md")
TABLE = re.compile(r"(<!-- settings: (\w+) -->\n\n)(?:\|.*\n)+")
RECIPES = names("recipe")
SCALES = {
    "L2": {"model": "transe"},
    "L1": {"model": "transe", "norm": 1},
    "product": {"model": "lfm"},
}


@cache
def meanings(settings):
    """The text under each setting that the class or its bases declare."""
    found = {}
    for each in (base for base in settings.__mro__ if base.__module__.startswith("transkg")):
        body = ast.parse(dedent(inspect.getsource(each))).body[0].body
        for line, below in pairwise(body):
            if isinstance(line, ast.AnnAssign) and isinstance(below, ast.Expr):
                found.setdefault(line.target.id, " ".join(below.value.value.split()))
    return found


def parts(kind):
    return {name: part_class(kind, name).Settings for name in names(kind)}


def written(value):
    if isinstance(value, list | tuple):
        return "all" if isinstance(value[0], str) else ", ".join(map(str, value))
    return "auto" if value is None else value if isinstance(value, str) else json.dumps(value)


def listed(values):
    return ", ".join(f"`{key}: {written(value)}`" for key, value in values.items())


def defaults(**given):
    return run_settings(given).model_dump()


def data():
    sections = {"sample.DATASET": SampleSettings, "split": SplitSettings}
    yield "Key", "Default", "Meaning"
    for section, settings in (sections | {"evaluate": EvaluateSettings}).items():
        for key, text in meanings(settings).items():
            yield f"`{section}.{key}`", written(settings.model_fields[key].default), text


@cache
def by_recipe():
    """The defaults that go by the recipe, each for every recipe and scale."""
    runs = [[defaults(**each, recipe=recipe) for each in SCALES.values()] for recipe in RECIPES]
    found, of_the_model = {}, ("model", "recipe", "norm", "reverse")
    for key in accepted_by("transe").model_fields:
        values = {run[key] for row in runs for run in row if key in run}
        if len(values) > 1 and key not in of_the_model:
            found[key] = [[run.get(key) for run in row] for row in runs]
    return found


def recipes():
    yield "Key", *(f"`{recipe}`" for recipe in RECIPES)
    for key, rows in by_recipe().items():
        cells = (row[:1] if len(set(row)) == 1 else row for row in rows)
        yield f"`{key}`", *(" / ".join(written(x) for x in each if x is not None) for each in cells)


def every_run():
    fields, texts = accepted_by("transe").model_fields, meanings(RunSettings)
    for settings in [
        *parts("recipe").values(),
        *parts("feature").values(),
        parts("model")["transe"],
    ]:
        texts = texts | meanings(settings)
    special = dict.fromkeys(by_recipe(), "by recipe")
    special |= {"model": "", "recipe": "auto", "text_model": ""}
    yield "Key", "Default", "Meaning"
    for key, text in texts.items():
        yield f"`{key}`", special.get(key, written(fields[key].default)), text


def single_models():
    yield "Key", "Of", "Default", "Meaning"
    common, texts = accepted_by("transe").model_fields, {}
    for settings in parts("model").values():
        texts |= {key: text for key, text in meanings(settings).items() if key not in common}
    for key, text in texts.items():
        owners = [name for name in MODELS if key in defaults(model=name)]
        yield f"`{key}`", ", ".join(owners), written(defaults(model=owners[0])[key]), text


def models():
    """Each model's defaults, where they differ from those of the other tables."""
    fields, groups = accepted_by("transe").model_fields, {}
    for name in (name for name in MODELS if parts("model")[name].learns):
        run = run_settings({"model": name})
        place = RECIPES.index(run.recipe), list(SCALES).index(run.scale)
        usual = {key: field.default for key, field in fields.items() if key != "model"}
        usual |= {key: rows[place[0]][place[1]] for key, rows in by_recipe().items()}
        own = {k: v for k, v in run.model_dump().items() if usual.get(k, v) != v}
        groups.setdefault(listed({"recipe": run.recipe} | own), []).append(name)
    yield "Model", "Defaults"
    yield from ((", ".join(group), text) for text, group in groups.items())


def benchmarks():
    yield "Dataset", "Model", "Defaults"
    for dataset, runs in TUNED.items():
        runs = ({"all": REQUIRED[dataset]} if dataset in REQUIRED else {}) | runs
        yield from ((dataset, model, listed(values)) for model, values in runs.items())


def with_tables(text):
    def table(found):
        header, *rows = ("| " + " | ".join(row) + " |" for row in globals()[found[2]]())
        return "\n".join([found[1] + header, "|-" * header.count(" |") + "|", *rows, ""])

    return TABLE.sub(table, text)


if __name__ == "__main__":
    write_text(PAGE, with_tables(PAGE.read_text(encoding="utf-8")))
