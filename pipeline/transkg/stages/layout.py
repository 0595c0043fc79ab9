"""Where the stages keep their files, from the project's root. dvc.yaml names the same paths."""

import json
from pathlib import Path
from typing import Any

from transkg.errors import InputError

SETTINGS, REPORTS = Path("data/settings"), Path("reports")


def settings_file(*names: str) -> Path:
    return SETTINGS / f"{'/'.join(names)}.json"


def extract_folder(dataset: str) -> Path:
    return Path("data", dataset, "extract")


def split_folder(dataset: str) -> Path:
    return Path("data", dataset, "split")


def model_folder(dataset: str, run: str, repeat: int = 0) -> Path:
    return Path("models", dataset, run, f"repeats/{repeat}" if repeat else "")


def details_folder(dataset: str, run: str) -> Path:
    """What evaluation leaves for the report."""
    return Path("data/_details", dataset, run)  # no dataset's name can begin with _


def metrics_file(dataset: str, name: str) -> Path:
    return Path("metrics", dataset, f"{name}.json")


def read_json(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"{path} is missing; `dvc repro` makes it")
    return json.loads(path.read_bytes())


def write_json(path: Path, content: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8", newline="\n")
