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
from transkg.graph.holdout import unfitted
from transkg.scoring.scorer import Scorer
from transkg.settings.resolve import run_settings
from transkg.settings.run import Values
from transkg.training.fit import fit_uncalibrated
from transkg.training.trainer import Epoch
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
    out_of_memory: bool = False  # which says more of the GPU's other load than of the point


def run_trial(graph: Graph, base: Values, point: Values, complete: list[Curve]) -> Trial:
    """Train at one point. The trial is pruned if it falls below the median of the `complete` curves."""
    trial, start, pruner = Trial(point), time.perf_counter(), _pruner(complete)

    def report(scorer: Scorer, epoch: Epoch) -> None:
        valid = epoch.valid
        if valid is None:
            (valid,) = Validator(graph, settings).figures([Scorer(scorer.model)])
        trial.curve.append((epoch.epoch, valid))
        pruner.report(valid, epoch.epoch)
        if epoch.epoch < settings.epochs and pruner.should_prune():
            raise optuna.TrialPruned

    pick_device(base["device"])  # a missing GPU is no fault of the point, and ends the sweep
    try:
        scorer, _ = fit_uncalibrated(graph, settings := run_settings(base | point), report)
        mixed = "evidence" in point  # some trials have it and some do not
        if scorer.head or mixed or not trial.curve:
            triples = unfitted(graph, evidence=mixed or settings.evidence)
            (trial.valid,) = Validator(graph, settings, triples).figures([scorer])
        else:  # the weights are those of the best check, or without `patience` of the last
            checks = [valid for _, valid in trial.curve]
            trial.valid = max(checks) if settings.patience else checks[-1]
    except optuna.TrialPruned:
        trial.state, trial.valid = "pruned", max(valid for _, valid in trial.curve)
    except (InputError, torch.OutOfMemoryError) as error:
        trial.state, trial.error = "failed", str(error)
        trial.out_of_memory = isinstance(error, torch.OutOfMemoryError)
    trial.seconds = round(time.perf_counter() - start, 2)
    return trial


def _pruner(complete: list[Curve]) -> optuna.Trial:
    """A trial in a local Optuna study, so that pruning needs no contact with the main process."""
    study = optuna.create_study(direction="maximize", pruner=optuna.pruners.MedianPruner())
    study.add_trials(create_trial(value=0, intermediate_values=dict(each)) for each in complete)
    return study.ask()
