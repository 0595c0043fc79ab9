"""A model on disk: self-contained, and without pickle, so loading it runs no code.

model.json           the format's version, the run's settings and the other files' checksums
weights.safetensors  the model's tables
labels.json          entity, relation and type labels
names.json           their names and descriptions; folders before 0.4 lack it
graph.safetensors    the facts of each split, and the schema
history.csv          loss, learning rate and valid figure by epoch
"""

import csv
import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save

from transkg.devices import pick_device
from transkg.errors import InputError
from transkg.graph import vocabulary
from transkg.graph.graph import TAIL, Graph
from transkg.models import model_class
from transkg.models.adjustments import adjustment_of
from transkg.models.adjustments.base import adjusted_distances
from transkg.models.base import Model, Weights
from transkg.settings.run import RunSettings
from transkg.writing import write_json, write_text

FORMAT = 1
FILES = ("weights.safetensors", "labels.json", "graph.safetensors", "history.csv")
DAMAGE = (OSError, ValueError, LookupError, RuntimeError, TypeError, ImportError, SafetensorError)

History = Sequence[Sequence[float | None]]


def write_model(folder: Path, model: Model, settings: dict[str, Any], history: History) -> None:
    model.graph.save(folder)
    weights = {name: table.cpu() for name, table in model.weights.items()}
    (folder / "weights.safetensors").write_bytes(save(weights))
    rows = [",".join("" if x is None else f"{x:.6g}" for x in epoch) for epoch in history]
    write_text(folder / "history.csv", "\n".join(["epoch,loss,lr,valid", *rows, ""]))
    checksums = {name: _checksum(folder / name) for name in (*FILES, vocabulary.FILE)}
    checksums["settings"] = _settings_checksum(settings)
    write_json(
        folder / "model.json", {"format": FORMAT, "settings": settings, "checksums": checksums}
    )


def check_replaceable(folder: Path) -> None:
    """Saving replaces an earlier model, but no other file that has the name of a model's."""
    taken = [n for n in ("model.json", *FILES, vocabulary.FILE) if (folder / n).exists()]
    with suppress(OSError, ValueError, TypeError, AttributeError):
        if json.loads((folder / "model.json").read_bytes()).keys() >= {"format", "settings"}:
            return
    if taken:
        raise InputError(f"{folder / taken[0]} exists, and is no model's; name a new folder")


def read_description(folder: Path) -> dict[str, Any]:
    with _blaming(folder, "model.json") as path:
        description = json.loads(path.read_bytes())
        if description["format"] > FORMAT:
            raise ValueError(
                f"its format is {description['format']}; this transkg reads up to {FORMAT}"
            )
        model_class(RunSettings.parse(description["settings"]).model)
        description["checksums"] = dict(description.get("checksums", {}))  # 0.2 wrote none
        _verify(description["checksums"], "settings", _settings_checksum(description["settings"]))
        return description


def load_model(folder: Path, device: str) -> tuple[Model, dict[str, Any], History]:
    """The model, with the settings and the history stored beside it."""
    place = pick_device(RunSettings.parse({"device": device}).device)
    description = read_description(folder)
    settings, checksums = RunSettings.parse(description["settings"]), description["checksums"]
    for name in sorted({*FILES, *checksums.keys() & {vocabulary.FILE}}):
        with _blaming(folder, name) as path:
            _verify(checksums, name, _checksum(path))
    with _blaming(folder, "history.csv") as path:
        _, *rows = csv.reader(path.read_text(encoding="utf-8").splitlines())
        history = [[float(value) if value else None for value in row] for row in rows]
    with _blaming(folder, "labels.json, names.json or graph.safetensors"):
        graph = Graph.load(folder)
    with _blaming(folder, "weights.safetensors") as path:
        model = model_class(settings.model)(
            graph, settings, place, _checked(load_file(path), graph)
        )
        # Missing tables should fail here, and not at the first question.
        adjusted_distances(model, adjustment_of(model), model.facts("train")[:1], TAIL)
    return model, description["settings"], history


def _checked(weights: Weights, graph: Graph) -> Weights:
    if len(weights.get("entity", graph.entities)) != len(graph.entities):
        raise ValueError("it has other entities than labels.json")
    if not all(table.sum().isfinite() for table in weights.values()):
        raise ValueError("it holds numbers that are not finite")
    return weights


@contextmanager
def _blaming(folder: Path, name: str) -> Iterator[Path]:
    try:
        yield folder / name
    except (*DAMAGE, csv.Error) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{folder}: cannot be loaded as a model: {name}: {cause}") from None


def _verify(checksums: dict[str, int], name: str, found: int) -> None:
    if found != checksums.get(name, found):
        raise ValueError("it has changed since it was saved")


def _settings_checksum(settings: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(settings, sort_keys=True).encode())


def _checksum(path: Path) -> int:
    if path.suffix != ".safetensors":  # git may have turned line ends into CRLF
        return zlib.crc32(path.read_bytes().replace(b"\r\n", b"\n"))
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum
