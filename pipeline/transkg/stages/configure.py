"""Checks params.yaml and writes one settings file per stage, with only what that stage reads.

Each stage depends on its own file, so a change re-runs just what it affects.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from transkg.progress import notice
from transkg.settings.params import PATH_KEYS, RUN_DEFAULTS, Params, read_params
from transkg.settings.unused import unused_settings
from transkg.stages.fingerprints import (
    Module,
    code_hash,
    input_hashes,
    library_versions,
    part_modules,
)
from transkg.stages.layout import SETTINGS, configured_mark
from transkg.writing import whole, write_json, write_text


def run() -> None:
    params = read_params(Path("params.yaml"))
    for sentence in unused_settings(params):
        notice(f"params.yaml: {sentence}")
    if params.device.startswith("cuda"):
        from transkg.devices import pick_device  # only now is torch worth its wait

        pick_device(params.device)

    with whole(SETTINGS) as temporary:
        for name, content in _settings_files(params):
            write_json(temporary / f"{name}.json", content)
        # As written, since DVC names the folder so: `rho: 1` gives rho-1, and not rho-1.0.
        written = RUN_DEFAULTS.model_dump() | params.written
        write_text(temporary / configured_mark(written["rho"], written["seed"]), "Configured.\n")


def _settings_files(params: Params) -> Iterator[tuple[str, dict[str, Any]]]:
    def code(stage: str, *modules: Module) -> dict[str, Any]:
        modules = f"transkg.stages.{stage}", *modules
        return {"code": code_hash(*modules), "libraries": library_versions(*modules)}

    yield "checked", {}
    for dataset in params.datasets:
        yield f"{dataset}/extract", _extract(params, dataset) | code("extract")
        yield f"{dataset}/split", _split(params, dataset) | code("split")
    evaluation = {"settings": params.evaluate.model_dump(), "device": params.device}
    for (dataset, name), settings in params.runs.items():
        parts, model = part_modules(settings), {"model": settings.model}
        yield f"{dataset}/train-{name}", {"settings": settings.in_use()} | code("train", *parts)
        yield f"{dataset}/evaluate-{name}", evaluation | model | code("evaluate", *parts)
    listed = {"datasets": params.datasets, "models": params.models}
    yield "report", listed | code("report")
    yield "summarise", listed | {"rho": params.rho} | code("summarise")


def _extract(params: Params, dataset: str) -> dict[str, Any]:
    if dataset not in params.sources:
        return {"source": None}
    source, hashes = params.sources[dataset], dict[str, str]()
    for key, names in source.model_dump(include=set(PATH_KEYS), exclude_none=True).items():
        for name in [names] if key == "splits" else names:
            hashes |= input_hashes(name, f"sources.{dataset}.{key}", folder=key == "splits")
    return {"source": source.model_dump(), "files": hashes}


def _split(params: Params, dataset: str) -> dict[str, Any]:
    sample = params.samples.get(dataset)
    # A ready split reads only the seed, for its negatives.
    split = params.split.model_dump(include={"seed"} if params.comes_split(dataset) else None)
    return {"sample": sample and sample.model_dump(), "split": split}
