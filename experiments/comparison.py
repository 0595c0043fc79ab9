"""One of the papers' tables, with our rows beside theirs, and whether their gains reproduce."""

import math
from functools import cache
from typing import NamedTuple

import pandas as pd

from experiments.running import HERE, Experiment
from transkg.graph.statistics import CATEGORIES
from transkg.report.tables import markdown

BY_CATEGORY = [
    [f"{side} {kind}", "fb15k", f"{side} {kind}"]
    for side in ("head", "tail")
    for kind in CATEGORIES
]
# The experiments that give a paper's own model a row, and what the row is called.
OF_MAIN = {"printed": "printed", "tuned": "tuned", "chosen": "best reading", "default": "default"}


class Figure(NamedTuple):
    """Over the seeds, and as the papers give it: Hits and accuracy are in per cent."""

    mean: float
    sd: float = math.nan


@cache
def results(name):
    return Experiment(HERE / name).results()


def figure(name, dataset, run, key):
    rows = [row for row in results(name) if (row["dataset"], row["run"]) == (dataset, run)]
    values = pd.Series([row[key] for row in rows], dtype=float) * (1 if "mr" in key else 100)
    return Figure(values.mean(), values.std())


def cell(value, key):
    digits = 3 if key.endswith("mrr") else 0 if is_rank(key) and value % 1 == 0 else 1
    return "" if math.isnan(value) else f"{value:,.{digits}f}"


def is_rank(key):
    return key.endswith("mr")


def falls_short(ours, theirs, key):
    return ours > 1.1 * theirs if is_rank(key) else ours < theirs - 1


def run_in(name, dataset, run, key):
    """The run that stands for a row in that experiment, if there is one."""
    experiment = Experiment(HERE / name)
    runs = [each for own, each in experiment.runs if own == dataset]
    if name == "chosen":  # a reading is of the row with the paper's best figure
        return next((each for each in runs if experiment.params["rows"][each] == run), None)
    return f"{run}_classification" if key == "accuracy" and f"{run}_classification" in runs else run


def columns_of(table):
    return BY_CATEGORY if table["columns"] == "categories" else table["columns"]


def run_of(label, row):
    return row.get("run", label.lower().replace(" ", "_"))


def comparison(table):
    headings, datasets, keys = zip(*columns_of(table), strict=True)
    rows, paper, tuned = [], {}, {}
    for label, row in table["rows"].items():
        paper[label] = [Figure(each) for each in row["paper"]]
        rows.append([f"{label}, paper", *map(cell, row["paper"], keys, strict=True)])
        for name in OF_MAIN if row.get("main") else ["tuned"]:
            ours = [
                figure(name, dataset, run_in(name, dataset, run_of(label, row), key), key)
                for dataset, key in zip(datasets, keys, strict=True)
            ]
            if name == "tuned":
                tuned[label] = ours
            cells = [
                cell(mean, key)
                + "▼" * (table.get("alike", True) and falls_short(mean, theirs, key))
                for (mean, _), theirs, key in zip(ours, row["paper"], keys, strict=True)
            ]
            if any(cells):
                rows.append([f"{label}, ours {OF_MAIN[name]}", *cells])

    mains = [label for label, row in table["rows"].items() if row.get("main")]
    claimed, found = (gains(each, mains, keys) for each in (paper, tuned))
    rows.append(["Gain, paper", *(f"{mean:+.1f}" for mean, _ in claimed)])
    rows.append(["Gain, ours tuned", *(f"{mean:+.1f} ± {sd:.1f}" for mean, sd in found)])
    lost = [
        heading
        for heading, theirs, ours in zip(headings, claimed, found, strict=True)
        if theirs.mean > 0 and ours.mean < theirs.mean / 2
    ]
    verdict = lost and f"**The claimed gain does not reproduce in: {'; '.join(lost)}.**"
    blocks = table.get("note"), markdown(["Model", *headings], rows), verdict
    return "\n\n".join([f"### {table['title']}", *filter(None, blocks)])


def gains(figures, mains, keys):
    """For each column: by how much the better main model leads the best of the others."""
    found = []
    for place, key in enumerate(keys):
        sign = -1 if is_rank(key) else 1
        given = {k: v[place] for k, v in figures.items() if not math.isnan(v[place].mean)}
        ranked = sorted(given, key=lambda label: -sign * given[label].mean)
        main = next(given[label] for label in ranked if label in mains)
        other = next(given[label] for label in ranked if label not in mains)
        found.append(Figure(sign * (main.mean - other.mean), math.hypot(main.sd, other.sd)))
    return found
