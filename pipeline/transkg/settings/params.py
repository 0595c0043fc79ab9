"""params.yaml: read, checked as a whole, and resolved into the settings of each run."""

from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import Field

from transkg.errors import InputError
from transkg.settings.base import Device, Seed, Settings, Share, mapping, unknown
from transkg.settings.data import (
    BENCHMARKS,
    BUILT_IN,
    EvaluateSettings,
    SampleSettings,
    SourceSettings,
    SplitSettings,
)
from transkg.settings.names import check_apart, check_name
from transkg.settings.resolve import MODELS, check_layer, model_settings, run_settings
from transkg.settings.run import RunSettings, Values
from transkg.settings.tuning import TUNED
from transkg.settings.yaml_file import read_yaml

PATH_KEYS = ("triples", "ontology", "types", "nodes", "splits")  # of a `sources` entry
RUN_DEFAULTS = RunSettings.parse({})

Place = tuple[str, ...]  # the keys that lead to a section, or to a setting


class TopLevel(Settings):
    rho: Share = RUN_DEFAULTS.rho
    seed: Seed = RUN_DEFAULTS.seed
    device: Device = RUN_DEFAULTS.device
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
    rho: float
    device: str
    datasets: list[str]
    models: list[str]
    sources: dict[str, SourceSettings]
    samples: dict[str, SampleSettings]
    split: SplitSettings
    values: dict[tuple[str, str], Values]  # by dataset and run name, as the layers give them
    runs: dict[tuple[str, str], RunSettings]  # the same, with the defaults filled in
    evaluate: EvaluateSettings
    written: Values = field(compare=False)  # the file's content, before any conversion

    def comes_split(self, dataset: str) -> bool:
        return _comes_split(dataset, self.sources)

    def section(self, place: Place) -> Values:
        return reduce(lambda section, key: section.get(key) or {}, place, self.written)


def own_layers(dataset: str, run: str) -> tuple[Place, Place]:
    """The sections that set a run apart from the others. The later wins."""
    return ("train", "models", run), ("train", "datasets", dataset, run)


def read_params(path: Path, **instead: Any) -> Params:
    try:
        return resolve(mapping(read_yaml(path), "") | instead)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def resolve(values: Any) -> Params:
    top = TopLevel.parse(values)
    sources = {name: _source(name, each) for name, each in mapping(top.sources, "sources").items()}
    datasets = [*BUILT_IN, *sources]
    _check_list(top.datasets, "datasets", "dataset", datasets)
    split = SplitSettings.parse(top.split, "split")
    if split.valid + split.test >= 1:
        raise InputError("split.valid and split.test must add up to less than 1")
    check_apart(layered := _layered(top, datasets))
    return Params(
        rho=top.rho,
        device=top.device,
        datasets=top.datasets,
        models=top.models,
        sources=sources,
        samples=_samples(top.sample, datasets, sources),
        split=split,
        values=layered,
        runs={run: _run(*run, values) for run, values in layered.items()},
        evaluate=EvaluateSettings.parse(top.evaluate, "evaluate"),
        written=values,
    )


def _source(name: Any, values: Any) -> SourceSettings:
    where = f"sources.{name}"
    check_name(name, where, "dataset")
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


def _layered(top: TopLevel, datasets: list[str]) -> dict[tuple[str, str], Values]:
    """Every layer is checked, in use or not, so that a slip shows before it matters."""
    layers = TrainLayers.parse(top.train, "train")
    if "model" in mapping(layers.defaults, "train.defaults"):
        raise InputError("train.defaults.model: name a run's model under train.models")
    if "rho" in mapping(layers.defaults, "train.defaults"):
        raise InputError("train.defaults.rho: set `rho` at the top level, or for one run")
    everywhere = _over({name: {"model": name} for name in MODELS}, layers.models, "train.models")
    by_dataset = dict.fromkeys([*datasets, *TUNED], everywhere)
    for dataset, runs in mapping(layers.datasets, "train.datasets").items():
        if dataset not in by_dataset:
            raise unknown("dataset", f"train.datasets.{dataset}", str(dataset), datasets)
        by_dataset[dataset] = _over(everywhere, runs, f"train.datasets.{dataset}")

    models = {run["model"]: None for runs in by_dataset.values() for run in runs.values()}
    shared = {"rho": top.rho, "seed": top.seed, "device": top.device}
    shared |= _layer(layers.defaults, "train.defaults", *MODELS, *models)

    for dataset in top.datasets:
        _check_list(top.models, "models", "model", list(by_dataset[dataset]))
    return {
        (dataset, name): shared | by_dataset[dataset][name] | {"dataset": dataset}
        for dataset in top.datasets
        for name in top.models
    }


def _run(dataset: str, name: str, values: Values) -> RunSettings:
    try:
        return run_settings(values)
    except InputError as error:
        raise InputError(f"the run {name} on {dataset}: {error}") from None


def _over(earlier: dict[str, Values], section: Any, where: str) -> dict[str, Values]:
    """Each run's settings, with a section's layer on top. A layer that names a model adds a run."""
    runs = dict(earlier)
    for name, layer in mapping(section, where).items():
        place, below = f"{where}.{name}", earlier.get(name, {"model": name})
        check_name(name, place, "run")
        layer = dict(mapping(layer, place))
        key = f"{place}.model" if "model" in layer else place
        model_settings(model := layer.pop("model", below["model"]), key)
        runs[name] = below | _layer(layer, place, model) | {"model": model}
    return runs


def _layer(values: Any, where: str, *models: str) -> Values:
    if "device" in mapping(values, where):
        raise InputError(f"{where}.device: set `device` at the top level, and nowhere else")
    return check_layer(values, where, *models)


def _check_list(names: list[str], where: str, kind: str, known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown(kind, where, name, known)
        if names.count(name) > 1:
            raise InputError(f"{where}: {name} is listed twice")
