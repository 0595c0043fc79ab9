"""Where the stages keep their files, from the project's root. dvc.yaml names the same paths."""

import json
from pathlib import Path
from typing import Any

from transkg.errors import InputError
from transkg.writing import whole, write_json

SETTINGS, REPORTS = Path("data/settings"), Path("reports")
SUMMARY = Path("metrics.json")
CHECKPOINTS = Path("data/_checkpoints")  # no dataset's name can begin with _


def settings_file(*names: str) -> Path:
    return SETTINGS / f"{'/'.join(names)}.json"


def configured_mark(rho: Any, seed: Any) -> Path:
    """The file, within SETTINGS, by which `train` knows that `configure` saw these values."""
    return Path("_configured", f"rho-{rho}-seed-{seed}", "run-configure-first")


def extract_folder(dataset: str) -> Path:
    return Path("data", dataset, "extract")


def split_folder(dataset: str) -> Path:
    return Path("data", dataset, "split")


def model_folder(dataset: str, run: str) -> Path:
    return Path("models", dataset, run)


def repeat_within(folder: Path, repeat: int) -> Path:
    return folder / f"repeats/{repeat}" if repeat else folder


def details_folder(dataset: str, run: str) -> Path:
    """What evaluation leaves for the report."""
    return Path("data/_details", dataset, run)


def metrics_file(dataset: str, name: str) -> Path:
    return Path("metrics", dataset, f"{name}.json")


def read_json(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"{path} is missing; `dvc repro` makes it")
    return json.loads(path.read_bytes())


def write_metrics(dataset: str, name: str, metrics: dict[str, Any]) -> None:
    with whole(metrics_file(dataset, name)) as temporary:
        write_json(temporary, metrics)
