"""What a sweep leaves: a table of its trials, a plot per setting, and the winner's command."""

import csv
import json
import shlex
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from transkg.report.tables import markdown
from transkg.settings.params import Params, own_layers
from transkg.settings.run import Values
from transkg.sweep.space import Space
from transkg.sweep.trial import Trial

STATES = ("complete", "pruned", "failed")
COLOURS = {"pruned": "#b8bec6", "complete": "#1f6feb"}


def best_first(trials: list[Trial]) -> list[Trial]:
    return sorted(trials, key=lambda t: (STATES.index(t.state), -(t.valid or 0), str(t.point)))


def _rows(space: Space, trials: list[Trial]) -> list[list[str]]:
    def row(trial: Trial) -> list[str]:
        valid = "" if trial.valid is None else f"{trial.valid:.4f}"
        epochs = str(trial.curve[-1][0]) if trial.curve else ""
        point = [_written(trial.point[key]) for key in space.axes]
        return [*point, valid, trial.state, epochs, f"{trial.seconds:.1f}", trial.error]

    return [[*space.axes, "valid", "state", "epochs", "seconds", "error"], *map(row, trials)]


def _written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def summary(space: Space, trials: list[Trial]) -> str:
    header, *rows = (row[:-1] for row in _rows(space, trials[:10]))
    counts = ", ".join(f"{sum(t.state == state for t in trials):,} {state}" for state in STATES)
    return f"{markdown(header, rows)}\n\n{len(trials):,} trials: {counts}."


def write_outcome(space: Space, trials: list[Trial], folder: Path) -> None:
    folder.mkdir()
    with (folder / "trials.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(_rows(space, trials))
    for key, axis in space.axes.items():
        figure = Figure(figsize=(6, 4), layout="constrained")
        plot, choices = figure.subplots(), getattr(axis, "choices", ())
        for state, colour in COLOURS.items():
            some = [trial for trial in trials if trial.state == state]
            places = [choices.index(t.point[key]) if choices else t.point[key] for t in some]
            plot.scatter(places, [t.valid or 0 for t in some], 16, colour, alpha=0.7, label=state)
        if choices:
            plot.set_xticks(range(len(choices)), map(_written, choices))
        elif getattr(axis, "log", False):
            plot.set_xscale("log")
        plot.set(xlabel=key, ylabel="valid")
        plot.legend(frameon=False)
        figure.savefig(folder / f"{key}.png", dpi=120)


def command(values: Values, dataset: str, run: str, params: Params) -> str:
    """The `dvc exp run` command that trains the run with these values.

    It overrides `datasets` and `models` if they lack the run.
    """
    changes, layers = [], own_layers(dataset, run)
    if dataset not in params.datasets or run not in params.models:
        others = params.models if params.datasets == [dataset] else []
        changes = [f"datasets=[{dataset}]", f"models=[{','.join([*others, run])}]"]
    has_own_rho = any("rho" in params.section(layer) for layer in layers)
    for key, value in values.items():
        # Where it can, rho stays at the top level, so that a later `-S rho=…` still acts.
        place = "" if key == "rho" and not has_own_rho else f"{'.'.join(layers[-1])}."
        changes.append(f"++{place}{key}={_written(value)}")  # ++ sets a key, or adds it
    return shlex.join(["dvc", "exp", "run", *(word for each in changes for word in ("-S", each))])
