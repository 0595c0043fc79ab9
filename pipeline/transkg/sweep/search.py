"""Chooses the points to try, hands them to workers, and stores each trial as it ends."""

import json
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import asdict
from itertools import islice
from pathlib import Path

import optuna
from optuna.trial import TrialState, create_trial

from transkg.progress import bar
from transkg.settings.run import Values
from transkg.sweep.space import Space
from transkg.sweep.trial import Curve, Trial
from transkg.sweep.workers import Workers


def read_trials(log: Path) -> list[Trial]:
    """The stored trials, but for those to run again: one that ran out of memory, or whose line a
    crash cut short."""
    log.touch()
    complete, newline, _ = log.read_bytes().rpartition(b"\n")
    with log.open("r+b") as file:
        file.truncate(len(complete + newline))
    trials = (Trial(**json.loads(line)) for line in complete.splitlines())
    return [trial for trial in trials if not trial.out_of_memory]


def search(
    space: Space, base: Values, count: int | None, prune: bool, workers: Workers, log: Path
) -> list[Trial]:
    """Go on until there are `count` trials, chosen by TPE; with no count, the whole grid."""
    trials, running = read_trials(log), dict[Future[Trial], Values]()
    points: Iterator[Values]
    if count is None or count >= space.size:
        tried = {_key(trial.point) for trial in trials}
        points, count = (p for p in space.grid() if _key(p) not in tried), int(space.size)
    else:
        points = islice(_suggestions(space, trials, running), max(0, count - len(trials)))

    with bar("sweep", count, " trials") as progress, log.open("a", encoding="utf-8") as file:
        progress.update(len(trials))
        while True:
            for point in islice(points, max(0, workers.size() - len(running))):
                curves = comparable_curves(trials, point) if prune else []
                running[workers.submit(base | space.fixed, point, curves)] = point
            if not running:
                return trials
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                trials.append(future.result())
                del running[future]
                print(json.dumps(asdict(trials[-1])), file=file, flush=True)
                progress.update()


def comparable_curves(trials: list[Trial], point: Values) -> list[Curve]:
    """The curves that the pruner compares a point with: complete trials with the same `evidence`.

    With evidence, validation also filters out the query's own entity, and so scores higher.
    """
    alike = (trial for trial in trials if trial.point.get("evidence") == point.get("evidence"))
    return [trial.curve for trial in alike if trial.state == "complete"]


def _key(point: Values) -> str:
    return json.dumps(point, sort_keys=True)


def _suggestions(
    space: Space, trials: list[Trial], running: dict[Future[Trial], Values]
) -> Iterator[Values]:
    """TPE's next points, as `trials` grows. A run is repeatable, so no point is tried twice."""
    sampler = optuna.samplers.TPESampler(seed=len(trials))
    study, told = optuna.create_study(direction="maximize", sampler=sampler), 0
    while True:
        for trial in trials[told:]:  # a failed trial scores 0, so that TPE avoids its region
            if not trial.out_of_memory:
                value = trial.valid or 0
                study.add_trial(
                    create_trial(params=trial.point, distributions=space.axes, value=value)
                )
        told = len(trials)
        tried = set(map(_key, [*(trial.point for trial in trials), *running.values()]))
        point = _ask(study, space)
        for _ in range(10_000):
            if _key(point) not in tried:
                break
            point = _ask(optuna.create_study(sampler=optuna.samplers.RandomSampler()), space)
        else:
            return  # every point of the integer ranges has been tried
        yield point


def _ask(study: optuna.Study, space: Space) -> Values:
    asked = study.ask(space.axes)
    study.tell(asked, state=TrialState.FAIL)  # which TPE ignores; the result is added when it comes
    return asked.params
