"""Checks params.yaml and writes one settings file per stage, with only what that stage reads.

Each stage depends on its own file, so a change re-runs just what it affects.
"""

from pathlib import Path
from typing import Any

from transkg.settings.catalogue import in_use
from transkg.settings.params import Params, read_params
from transkg.stages.fingerprints import code_hash, input_hashes
from transkg.stages.layout import settings_file, write_json


def run() -> None:
    params = read_params(Path("params.yaml"))
    if params.device.startswith("cuda"):
        from transkg.devices import pick_device  # only now is torch worth its wait

        pick_device(params.device)

    def write(stage: str, names: tuple[str, ...], content: dict[str, Any], *modules: str) -> None:
        code = code_hash(f"transkg.stages.{stage}", *modules)
        write_json(settings_file(*names), content | {"code": code})

    for dataset in params.datasets:
        write("extract", (dataset, "extract"), _extract(params, dataset))
        write("split", (dataset, "split"), _split(params, dataset))
    for (dataset, name), settings in params.runs.items():
        module = f"transkg.models.{settings.model}"
        write("train", (dataset, f"train-{name}"), {"settings": in_use(settings)}, module)
        evaluation = {"settings": params.evaluate.model_dump(), "device": params.device}
        write("evaluate", (dataset, f"evaluate-{name}"), evaluation, module)
    write("report", ("report",), {"datasets": params.datasets, "models": params.models})


def _extract(params: Params, dataset: str) -> dict[str, Any]:
    if dataset not in params.sources:
        return {"source": None}
    source, hashes = params.sources[dataset], dict[str, str]()
    for key, names in source.model_dump(exclude_none=True).items():
        for name in [names] if key == "splits" else names:
            hashes |= input_hashes(name, f"sources.{dataset}.{key}", folder=key == "splits")
    return {"source": source.model_dump(), "files": hashes}


def _split(params: Params, dataset: str) -> dict[str, Any]:
    sample = params.samples.get(dataset)
    # A ready split reads only the seed, for its false facts.
    split = params.split.model_dump(include={"seed"} if params.comes_split(dataset) else None)
    return {"sample": sample and sample.model_dump(), "split": split}
