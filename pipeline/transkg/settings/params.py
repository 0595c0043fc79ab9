"""params.yaml: read, checked as a whole, and resolved into the settings of each run."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field
from ruamel.yaml import YAML, YAMLError

from transkg.errors import InputError
from transkg.settings.base import Device, Seed, Settings, Share, mapping, unknown
from transkg.settings.catalogue import MODELS, Values, check_layer, entry, run_settings
from transkg.settings.data import (
    BENCHMARKS,
    BUILT_IN,
    EvaluateSettings,
    SampleSettings,
    SourceSettings,
    SplitSettings,
)
from transkg.settings.run import RunSettings

# Names become folders and words of a command line.
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")
RESERVED = {"dataset": "settings", "run": "data"}  # data/settings/, metrics/DATASET/data.json
TOP_LEVEL_ONLY = ("rho", "device")


class TopLevel(Settings):
    rho: Share = 0.3
    seed: Seed = 0
    device: Device = "auto"
    datasets: list[str] = Field(min_length=1, description="a list of names, such as [geo]")
    models: list[str] = Field(min_length=1, description="a list of names, such as [transet]")
    sources: Any = None
    sample: Any = None
    split: Any = None
    train: Any = None
    evaluate: Any = None


class TrainLayers(Settings):
    defaults: Any = None
    models: Any = None
    datasets: Any = None


@dataclass(frozen=True)
class Params:
    device: str
    datasets: list[str]
    models: list[str]
    sources: dict[str, SourceSettings]
    samples: dict[str, SampleSettings]
    split: SplitSettings
    runs: dict[tuple[str, str], RunSettings]  # by dataset and run name
    evaluate: EvaluateSettings

    def comes_split(self, dataset: str) -> bool:
        return _comes_split(dataset, self.sources)


def read_params(path: Path) -> Params:
    try:
        # The parser that DVC uses: YAML 1.2, where 1e-5 is a number and a repeated key an error.
        return resolve(YAML(typ="safe").load(path))
    except (OSError, YAMLError, InputError) as error:
        raise InputError(f"{path}: {error}") from None


def resolve(values: Any) -> Params:
    top = TopLevel.parse(values)
    sources = {name: _source(name, each) for name, each in mapping(top.sources, "sources").items()}
    datasets = [*BUILT_IN, *sources]
    _check_list(top.datasets, "datasets", "dataset", datasets)
    split = SplitSettings.parse(top.split, "split")
    if split.valid + split.test >= 1:
        raise InputError("split.valid and split.test must add up to less than 1")
    return Params(
        device=top.device,
        datasets=top.datasets,
        models=top.models,
        sources=sources,
        samples=_samples(top.sample, datasets, sources),
        split=split,
        runs=_runs(top, datasets),
        evaluate=EvaluateSettings.parse(top.evaluate, "evaluate"),
    )


def _source(name: Any, values: Any) -> SourceSettings:
    where = f"sources.{name}"
    _check_name(name, where, "dataset")
    if name in BUILT_IN:
        raise InputError(f"{where}: a built-in dataset has that name; choose another")
    source = SourceSettings.parse(values, where)
    if bool(source.triples) == bool(source.splits):
        raise InputError(
            f"{where} must have either `triples` (a list of files) or `splits` (a folder)"
        )
    return source


def _comes_split(dataset: str, sources: dict[str, SourceSettings]) -> bool:
    return bool(sources[dataset].splits) if dataset in sources else dataset in BENCHMARKS


def _samples(
    values: Any, datasets: list[str], sources: dict[str, SourceSettings]
) -> dict[str, SampleSettings]:
    samples = {}
    for name, size in ({"dbpedia": None} | mapping(values, "sample")).items():
        if name not in datasets:
            raise unknown("dataset", f"sample.{name}", str(name), datasets)
        if _comes_split(name, sources):
            raise InputError(f"sample.{name}: a dataset that comes split cannot be sampled")
        if size != "all":
            samples[name] = SampleSettings.parse(size, f"sample.{name}")
    return samples


def _runs(top: TopLevel, datasets: list[str]) -> dict[tuple[str, str], RunSettings]:
    """Every layer is checked, in use or not, so that a slip shows before it matters."""
    layers = TrainLayers.parse(top.train, "train")
    shared = {"rho": top.rho, "seed": top.seed, "device": top.device}
    shared |= _layer(layers.defaults, "train.defaults")

    by_run: dict[str, Values] = {name: {"model": name} for name in MODELS}
    for name, values in mapping(layers.models, "train.models").items():
        where = f"train.models.{name}"
        _check_name(name, where, "run")
        values = dict(mapping(values, where))
        place = f"{where}.model" if "model" in values else where
        entry(model := values.pop("model", name), place)
        by_run[name] = _layer(values, where, model) | {"model": model}
    _check_list(top.models, "models", "model", list(by_run))

    by_pair: dict[tuple[str, str], Values] = {}
    for dataset, runs in mapping(layers.datasets, "train.datasets").items():
        if dataset not in datasets:
            raise unknown("dataset", f"train.datasets.{dataset}", str(dataset), datasets)
        for name, values in mapping(runs, f"train.datasets.{dataset}").items():
            where = f"train.datasets.{dataset}.{name}"
            if name not in by_run:
                raise unknown("model", where, str(name), list(by_run))
            by_pair[dataset, name] = _layer(values, where, by_run[name]["model"])

    def settings(dataset: str, name: str) -> RunSettings:
        try:
            return run_settings(shared | by_run[name] | by_pair.get((dataset, name), {}))
        except InputError as error:
            raise InputError(f"the run {name} on {dataset}: {error}") from None

    return {
        (dataset, name): settings(dataset, name) for dataset in top.datasets for name in top.models
    }


def _layer(values: Any, where: str, model: str | None = None) -> Values:
    for key in mapping(values, where):
        if key in TOP_LEVEL_ONLY:
            raise InputError(f"{where}.{key}: set `{key}` at the top level, and nowhere else")
        if key == "model":
            raise InputError(f"{where}.model: name a run's model under train.models")
    return check_layer(values, where, model)


def _check_name(name: Any, where: str, kind: str) -> None:
    if not isinstance(name, str) or not NAME.fullmatch(name) or name.lower() == RESERVED[kind]:
        raise InputError(
            f"{where}: a {kind}'s name must be text made of letters, digits, _ . and -, "
            f"and cannot be {RESERVED[kind]!r}"
        )


def _check_list(names: list[str], where: str, kind: str, known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown(kind, where, name, known)
        if names.count(name) > 1:
            raise InputError(f"{where}: {name} is listed twice")
