"""One trial: train at a point of the space, and score on valid. It touches no file."""

import time
from dataclasses import dataclass, field
from typing import Literal

import optuna
import torch
from optuna.trial import create_trial

from transkg.devices import pick_device
from transkg.errors import InputError
from transkg.graph.graph import Graph
from transkg.models.adjustments import adjustment_of
from transkg.models.base import Model
from transkg.settings.catalogue import Values, run_settings
from transkg.training.descent import Epoch
from transkg.training.loop import train
from transkg.training.validation import Validator

optuna.logging.set_verbosity(optuna.logging.ERROR)

Curve = list[tuple[int, float]]  # the valid figure by epoch


@dataclass
class Trial:
    point: Values
    state: Literal["complete", "pruned", "failed"] = "complete"
    valid: float | None = None  # the `stop_on` figure; for a pruned trial, its best so far
    curve: Curve = field(default_factory=list)
    seconds: float = 0
    error: str = ""


def run_trial(graph: Graph, base: Values, point: Values, rivals: list[Curve]) -> Trial:
    """It is pruned once it trails the median of `rivals`, the curves of the complete trials."""
    trial, start, referee = Trial(point), time.perf_counter(), _referee(rivals)

    def watch(model: Model, epoch: Epoch) -> None:
        valid = Validator(model).scores([None])[0] if epoch.valid is None else epoch.valid
        trial.curve.append((epoch.epoch, valid))
        referee.report(valid, epoch.epoch)
        if epoch.epoch < model.settings.epochs and referee.should_prune():
            raise optuna.TrialPruned

    pick_device(base["device"])  # a missing GPU is no fault of the point, and ends the sweep
    try:
        model, _ = train(graph, run_settings(base | point), watch)
        mixed = "evidence" in point  # some trials have it and some do not
        if (adjustment := adjustment_of(model)) or mixed or not trial.curve:
            (trial.valid,) = Validator(model, final=True, quarter=mixed).scores([adjustment])
        else:  # the weights are those of the best check, or without `patience` of the last
            checks = [valid for _, valid in trial.curve]
            trial.valid = max(checks) if model.settings.patience else checks[-1]
    except optuna.TrialPruned:
        trial.state, trial.valid = "pruned", max(valid for _, valid in trial.curve)
    except (InputError, torch.OutOfMemoryError) as error:
        trial.state, trial.error = "failed", str(error)
    trial.seconds = round(time.perf_counter() - start, 2)
    return trial


def _referee(rivals: list[Curve]) -> optuna.Trial:
    """A study of the worker's own, so that it needs no line to the sweep while it trains."""
    study = optuna.create_study(direction="maximize", pruner=optuna.pruners.MedianPruner())
    study.add_trials(create_trial(value=0, intermediate_values=dict(each)) for each in rivals)
    return study.ask()
