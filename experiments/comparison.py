"""One of the papers' tables, with our rows beside theirs, and whether their gains reproduce."""

import math
from functools import cache
from typing import NamedTuple

import pandas as pd

from experiments.running import HERE, Experiment
from experiments.table import where
from transkg.graph.statistics import CATEGORIES
from transkg.report.tables import markdown

BY_CATEGORY = [
    [f"{side} {kind}", "fb15k", f"{side} {kind}"]
    for side in ("head", "tail")
    for kind in CATEGORIES
]
OF_MAIN = ("printed", "tuned", "default")  # the experiments that give a paper's own model a row


class Figure(NamedTuple):
    """Over the seeds, and as the papers give it: Hits and accuracy are in per cent."""

    mean: float
    sd: float = math.nan  # unless there are three seeds

    def __str__(self):
        return f"{self.mean:.1f}" + ("" if math.isnan(self.sd) else f" ± {self.sd:.1f}")


class Gain(NamedTuple):
    """The lead of a paper's own model over the best baseline."""

    lead: float
    sd: float
    baseline_sd: float

    def __str__(self):
        lead = f"{self.lead:+z.1f}"
        if math.isnan(self.sd):
            return lead
        if math.isnan(self.baseline_sd):
            return f"{lead} (± {self.sd:.1f})"
        return f"{lead} ± {math.hypot(self.sd, self.baseline_sd):.1f}"


@cache
def results(name):
    return Experiment(HERE / name).results()


def figure(name, dataset, run, key):
    rows = where(results(name), dataset=dataset, run=run)
    values = pd.Series([row[key] for row in rows], dtype=float) * (1 if "mr" in key else 100)
    return Figure(float(values.mean()), float(values.std()) if len(rows) >= 3 else math.nan)


def cell(value, key):
    digits = 3 if key.endswith("mrr") else 0 if is_rank(key) and value % 1 == 0 else 1
    return "" if math.isnan(value) else f"{value:,.{digits}f}"


def is_rank(key):
    return key.endswith("mr")


def falls_short(ours, theirs, key):
    return ours > 1.1 * theirs if is_rank(key) else ours < theirs - 1


def run_in(name, dataset, run, key):
    """The run that stands for a row in that experiment. Some printed settings go by the task."""
    other = f"{run}_classification"
    return other if key == "accuracy" and where(results(name), dataset=dataset, run=other) else run


def columns_of(table):
    return BY_CATEGORY if table["columns"] == "categories" else table["columns"]


def run_of(label, row):
    return row.get("run", label.lower().replace(" ", "_"))


def comparison(table):
    headings, datasets, keys = zip(*columns_of(table), strict=True)
    rows, paper, tuned, alike = [], {}, {}, table.get("alike", True)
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
                cell(mean, key) + "▼" * (alike and falls_short(mean, theirs, key))
                for (mean, _), theirs, key in zip(ours, row["paper"], keys, strict=True)
            ]
            if any(cells):
                rows.append([f"{label}, ours {name}", *cells])

    mains = [label for label, row in table["rows"].items() if row.get("main")]
    claimed, found = (gains(each, mains, keys) for each in (paper, tuned))
    rows.append(["Gain, paper", *map(str, claimed)])
    rows.append(["Gain, ours tuned", *map(str, found)])
    lost = [
        heading
        for heading, theirs, ours in zip(headings, claimed, found, strict=True)
        if theirs.lead > 0 and ours.lead < theirs.lead / 2
    ]
    verdict = lost and f"**The claimed gain does not reproduce in: {'; '.join(lost)}.**"
    blocks = table.get("note"), markdown(["Model", *headings], rows), verdict
    return "\n\n".join([f"### {table['title']}", *filter(None, blocks)])


def gains(figures, mains, keys):
    """For each column: the better main model against the best of the others."""
    found = []
    for place, key in enumerate(keys):
        sign = -1 if is_rank(key) else 1
        given = {k: v[place] for k, v in figures.items() if not math.isnan(v[place].mean)}
        ranked = sorted(given, key=lambda label: -sign * given[label].mean)
        main = next(given[label] for label in ranked if label in mains)
        other = next(given[label] for label in ranked if label not in mains)
        found.append(Gain(sign * (main.mean - other.mean), main.sd, other.sd))
    return found
