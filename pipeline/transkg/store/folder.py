"""A model's folder. It is self-contained and holds no pickle, so loading runs no code.

model.json           the format's version, the settings, what made the model, and the checksums
weights.safetensors  the tables of the model and of the scorer's other parts
labels.json          entity, relation and type labels
names.json           their names and descriptions; folders before 0.4 lack it
graph.safetensors    the triples of each split, and the schema
history.csv          loss, learning rate and valid figure by epoch
"""

import csv
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from transkg.errors import InputError
from transkg.graph import vocabulary
from transkg.graph.graph import TAIL, Graph
from transkg.scoring.scorer import Scorer
from transkg.settings.parts import ModelSource, is_users_own, model_name
from transkg.settings.resolve import exact_settings
from transkg.settings.run import Values
from transkg.store import format1
from transkg.store.format2 import scorer_of, tables_of
from transkg.store.run import Run, for_use
from transkg.writing import write_json, write_text

FORMAT = 2
FILES = ("weights.safetensors", "labels.json", "graph.safetensors", "history.csv")
DAMAGE = (OSError, ValueError, LookupError, RuntimeError, TypeError, SafetensorError, csv.Error)


def write_run(folder: Path, run: Run) -> None:
    run.scorer.graph.save(folder)
    (folder / "weights.safetensors").write_bytes(save(tables_of(run.scorer)))
    rows = [",".join("" if x is None else f"{x:.6g}" for x in epoch) for epoch in run.history]
    write_text(folder / "history.csv", "\n".join(["epoch,loss,lr,valid", *rows, ""]))
    checksums = {name: checksum(folder / name) for name in (*FILES, vocabulary.FILE)}
    description = {
        "format": FORMAT,
        "settings": run.settings,
        "feature_columns": _columns(run.scorer),
        "made_with": run.made_with,
        "checksums": checksums | {"settings": _settings_checksum(run.settings)},
    }
    write_json(folder / "model.json", description)


def check_replaceable(folder: Path) -> None:
    """Saving replaces an earlier model, but no other file that has the name of a model's."""
    with suppress(OSError, ValueError, AttributeError):
        if json.loads((folder / "model.json").read_bytes()).keys() >= {"format", "settings"}:
            return
    if taken := [n for n in ("model.json", *FILES, vocabulary.FILE) if (folder / n).exists()]:
        raise InputError(f"{folder / taken[0]} exists, and is no model's; name a new folder")


def read_description(folder: Path) -> dict[str, Any]:
    """The content of model.json."""
    with _blaming(folder, "model.json") as path:
        description = json.loads(path.read_bytes())
        if description["format"] > FORMAT:
            raise ValueError(
                f"its format is {description['format']}; this transkg reads up to {FORMAT}"
            )
        description["checksums"] = dict(description.get("checksums", {}))  # 0.2 wrote none
        _verify(description["checksums"], "settings", _settings_checksum(description["settings"]))
        return description


def read_run(folder: Path, device: torch.device, own_model: ModelSource | None = None) -> Run:
    """A user's own model is loaded only if the caller names it, never because the folder does."""
    description = read_description(folder)
    stored, checksums = description["settings"], description["checksums"]
    source, is_old = _allowed(folder, stored, own_model), description["format"] == 1
    with _blaming(folder, "model.json"):
        stored = format1.upgraded_settings(stored) if is_old else stored
        settings = for_use(exact_settings(stored | {"model": source}))
    for name in sorted({*FILES, *checksums.keys() & {vocabulary.FILE}}):
        with _blaming(folder, name) as path:
            _verify(checksums, name, checksum(path))
    with _blaming(folder, "history.csv") as path:
        _, *rows = csv.reader(path.read_text(encoding="utf-8").splitlines())
        history = [[float(value) if value else None for value in row] for row in rows]
    with _blaming(folder, "labels.json, names.json or graph.safetensors"):
        graph = Graph.load(folder)
    with _blaming(folder, "weights.safetensors") as path, safe_open(path, "numpy") as file:
        tables = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (no dict)
        tables = format1.upgraded_tables(tables) if is_old else tables
        scorer = scorer_of(tables, graph, settings, device)
        if description.get("feature_columns", _columns(scorer)) != _columns(scorer):
            raise ValueError(f"it is for the feature columns {description['feature_columns']}")
        scorer.model.distances(scorer.model.ids(graph.train[:1]), TAIL)  # names a missing table
    return Run(scorer, stored, history, description.get("made_with", {}))


def _allowed(folder: Path, stored: Values, own_model: ModelSource | None) -> ModelSource:
    with _blaming(folder, "model.json"):
        named = stored["model"]
    if not is_users_own(named):
        return named
    if own_model is None:
        raise InputError(
            f"{folder} needs the model {named!r}, which is code that is not transkg's. If you trust "
            "it, name it with --model, or pass its class as `model` in Python"
        )
    if model_name(own_model).rpartition(":")[2] != named.rpartition(":")[2]:
        raise InputError(f"{folder} was trained with {named!r}, not {model_name(own_model)!r}")
    return own_model


def _columns(scorer: Scorer) -> list[str]:
    return [column for feature in scorer.features for column in feature.columns]


@contextmanager
def _blaming(folder: Path, name: str) -> Iterator[Path]:
    try:
        yield folder / name
    except torch.OutOfMemoryError:
        raise
    except DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{folder}: cannot be loaded as a model: {name}: {cause}") from None


def _verify(checksums: dict[str, int], name: str, found: int) -> None:
    if found != checksums.get(name, found):
        raise ValueError("it has changed since it was saved")


def _settings_checksum(settings: Values) -> int:
    return zlib.crc32(json.dumps(settings, sort_keys=True).encode())


def checksum(path: Path) -> int:
    if path.suffix != ".safetensors":  # git may have turned line ends into CRLF
        return zlib.crc32(path.read_bytes().replace(b"\r\n", b"\n"))
    total = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            total = zlib.crc32(block, total)
    return total
