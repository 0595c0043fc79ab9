"""An experiment: the runs of its params.yaml, and the table of their results."""

import hashlib
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
from filelock import FileLock

from benchmarks.common import commit, hardware, prepare
from experiments import search, table
from transkg.devices import device_name, pick_device
from transkg.errors import TrainingFailed
from transkg.evaluation.classification import accuracies
from transkg.evaluation.metrics import link_prediction
from transkg.graph.graph import Graph
from transkg.graph.index import TripleIndex
from transkg.settings.data import BUILT_IN
from transkg.settings.resolve import run_settings
from transkg.settings.yaml_file import read_yaml
from transkg.stages.fingerprints import code_hash, part_modules
from transkg.training.checkpoint import Checkpoint
from transkg.training.fit import fit_uncalibrated

HERE = Path(__file__).parent
CACHE = HERE / "cache"
NAMES = sorted(path.parent.name for path in HERE.glob("*/params.yaml"))
CLASSIFIED = ("wn11", "fb13")


@dataclass
class Experiment:
    """In params.yaml, `runs` names each dataset's runs. A run's settings are `defaults`, then its
    entry in `variants`, then its own. `split` is what they are measured on, with as many `seeds`.

    With `start: search`, each run is tuned first. If `start` names another experiment, a run starts
    from the settings that it has there, or else its model.
    """

    folder: Path
    device: str = "auto"

    @cached_property
    def params(self):
        return {"defaults": {}, "variants": {}, "seeds": 1} | read_yaml(self.folder / "params.yaml")

    @property
    def runs(self):
        return [(dataset, run) for dataset, runs in self.params["runs"].items() for run in runs]

    def results(self, **values):
        return table.where(table.read(self.folder / "results.csv"), **values)

    def trials(self, **values):
        return table.where(table.read(self.folder / "trials.csv"), **values)

    def given(self, dataset, run):
        """A run's settings before any tuning."""
        listed = self.params["runs"][dataset]
        own = (listed[run] or {}) if isinstance(listed, dict) else {}
        first = {"model": run, "stop_on": judged_by(dataset)}
        return first | self.params["defaults"] | self.params["variants"].get(run, {}) | own

    def values(self, dataset, run):
        """A run's settings. This makes the trials that they still need."""
        given, start = self.given(dataset, run), self.params.get("start")
        if start == "search":
            trial = partial(self._trial, dataset, run)
            return given | search.search(run_settings(given).in_use(), trial)
        if start:
            other = Experiment(self.folder.with_name(start), self.device)
            same = run if (dataset, run) in other.runs else given["model"]
            return other.values(dataset, same) | given
        return given

    def _trial(self, dataset, run, point):
        """The figure on valid, or 0 if training diverges."""
        key = {"dataset": dataset, "run": run} | point
        if not self.trials(**key):
            values = self.given(dataset, run) | search.SHORT | point
            try:
                valid = self._fit(dataset, values)[1][-1].valid
            except TrainingFailed:
                valid = 0
            row = key | {"valid": round(valid, 4), "commit": commit()}
            table.add(self.folder / "trials.csv", row)
        return self.trials(**key)[0]["valid"]

    def make(self, dataset, run, seed):
        """Train and measure one run, unless its result is there."""
        key = {"dataset": dataset, "run": run, "seed": seed}
        if self.results(**key):
            return
        scorer, history = self._train(dataset, run, seed)
        model, device = scorer.model, pick_device(self.device)
        about = {
            "epochs": len(history),
            "valid": max((round(each.valid, 4) for each in history if each.valid), default=None),
            "parameters": sum(each.numel() for each in model.learnt.values()),
            "hardware": device_name(device) if device.type == "cuda" else hardware().split(",")[0],
            "commit": commit(),
        }
        table.add(self.folder / "results.csv", key | about | measured(scorer, self.params["split"]))

    def vectors(self, dataset, run):
        """The entities' vectors at the first seed. If the cache has lost them, it trains again."""
        if not (file := self._vectors_file(dataset, run)).exists():
            self._train(dataset, run, 0)
        return np.load(file)

    def _vectors_file(self, dataset, run):
        return CACHE / f"{self.folder.name}-{dataset}-{run}.npy"

    def _train(self, dataset, run, seed):
        scorer, history = self._fit(dataset, self.values(dataset, run) | {"seed": seed})
        if seed == 0:
            np.save(self._vectors_file(dataset, run), scorer.model.entity_vectors())
        return scorer, history

    def _fit(self, dataset, values):
        """A run can take an hour, so one that was stopped goes on from its checkpoint."""
        graph, settings = graph_of(dataset), run_settings(values | {"device": self.device})
        code = code_hash(fit_uncalibrated.__module__, *part_modules(settings))
        inputs = self.folder.name, dataset, values, code, pick_device(self.device).type
        file = CACHE / f"{hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]}.safetensors"
        fitted = fit_uncalibrated(graph, settings, checkpoint=Checkpoint(file))
        file.unlink(missing_ok=True)
        return fitted


def judged_by(dataset):
    """The figure by which the papers judge a model on this dataset."""
    return "accuracy" if dataset in CLASSIFIED else "hits_at_10"


def measured(scorer, split):
    """On valid, test plays no part, not even as a filter."""
    graph = scorer.graph
    figures = {"accuracy": round(accuracies(scorer, *{"valid", split})[split], 4)}
    if scorer.model.settings.stop_on == "accuracy":
        return figures
    triples = graph.splits[split]
    known = scorer.known if split == "test" else TripleIndex(graph, np.r_[graph.train, triples])
    metrics = link_prediction(scorer, triples, known, [10])[0]
    figures |= metrics["filtered"] | {"unlinked_mrr": metrics["unlinked"]["mrr"]}
    for prefix, group in {"raw": "raw", "plain": "without_neighbourhood"}.items():
        figures |= {f"{prefix}_{key}": value for key, value in metrics.get(group, {}).items()}
    for side, categories in metrics["hits_at_10_by_category"].items():
        figures |= {f"{side} {name}": value for name, value in categories.items()}
    return figures


@cache
def graph_of(dataset):
    """A built-in dataset, or else the split in the folder of that name under inputs/."""
    CACHE.mkdir(exist_ok=True)
    with FileLock(CACHE / f"{dataset}.lock"):
        if not (CACHE / dataset).exists():
            prepare(dataset if dataset in BUILT_IN else str(HERE / "inputs" / dataset), CACHE)
    return Graph.load(CACHE / dataset)
