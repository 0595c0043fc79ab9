"""One of the papers' tables, with our rows beside theirs, and whether their gains reproduce."""

import math
from functools import cache
from typing import NamedTuple

import pandas as pd

from experiments.running import HERE
from experiments.table import read, where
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
    mark: str = ""  # † for a result of earlier.csv


@cache
def results(name):
    """A run that has not yet been made has its row of earlier.csv, if there is one."""
    own, earlier = read(HERE / name / "results.csv"), read(HERE / "earlier.csv")
    made = {(row["dataset"], row["run"]) for row in own}
    earlier = (x for x in where(earlier, experiment=name) if (x["dataset"], x["run"]) not in made)
    return own + [row | {"mark": "†"} for row in earlier]


def figure(name, dataset, run, key):
    rows = where(results(name), dataset=dataset, run=run)
    values = pd.Series([row[key] for row in rows], dtype=float) * (1 if "mr" in key else 100)
    mark = "".join(row.get("mark", "") for row in rows)
    return Figure(float(values.mean()), float(values.std()) if len(rows) >= 3 else math.nan, mark)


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
                cell(mean, key) + "▼" * (alike and falls_short(mean, theirs, key)) + mark
                for (mean, _, mark), theirs, key in zip(ours, row["paper"], keys, strict=True)
            ]
            if any(cells):
                rows.append([f"{label}, ours {name}", *cells])

    mains = [label for label, row in table["rows"].items() if row.get("main")]
    claimed, found = (gains(each, mains, keys) for each in (paper, tuned))
    rows.append(["Gain, paper", *map(gain_cell, claimed)])
    rows.append(["Gain, ours tuned", *map(gain_cell, found)])
    lost = [
        heading + ours.mark
        for heading, theirs, ours in zip(headings, claimed, found, strict=True)
        if theirs.mean > 0 and ours.mean < theirs.mean / 2
    ]
    verdict = lost and f"**The claimed gain does not reproduce in: {'; '.join(lost)}.**"
    blocks = table.get("note"), markdown(["Model", *headings], rows), verdict
    return "\n\n".join([f"### {table['title']}", *filter(None, blocks)])


def gains(figures, mains, keys):
    """For each column: by how much the better main model leads the best of the others.

    A marked figure had other tuning, so it counts only where there is no other.
    """
    found = []
    for place, key in enumerate(keys):
        sign = -1 if is_rank(key) else 1
        given = {k: v[place] for k, v in figures.items() if not math.isnan(v[place].mean)}
        ranked = sorted(given, key=lambda label: (given[label].mark, -sign * given[label].mean))
        main = next(given[label] for label in ranked if label in mains)
        other = next(given[label] for label in ranked if label not in mains)
        lead, sd = sign * (main.mean - other.mean), math.hypot(main.sd, other.sd)
        found.append(Figure(lead, sd, main.mark or other.mark))
    return found


def gain_cell(gain):
    return f"{gain.mean:+z.1f}" + f" ± {gain.sd:.1f}" * (gain.sd >= 0) + gain.mark
