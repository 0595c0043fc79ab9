"""A model on disk: self-contained, and without pickle, so loading it runs no code.

model.json           the format's version and the run's settings
weights.safetensors  the model's tables
labels.json          entity, relation and type labels
graph.safetensors    the facts of each split, and the schema
history.csv          loss, learning rate and valid figure by epoch
"""

import csv
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save

from transkg.devices import pick_device
from transkg.errors import InputError
from transkg.graph.graph import TAIL, Graph
from transkg.models import model_class
from transkg.models.adjustments import adjustment_of
from transkg.models.adjustments.base import adjusted_distances
from transkg.models.base import Model
from transkg.settings.run import RunSettings

FORMAT = 1

History = Sequence[Sequence[float | None]]


def save_model(folder: Path, model: Model, settings: dict[str, Any], history: History) -> None:
    model.graph.save(folder)
    (folder / "weights.safetensors").write_bytes(
        save({k: v.cpu() for k, v in model.weights.items()})
    )
    with (folder / "history.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [["" if value is None else f"{value:.6g}" for value in epoch] for epoch in history]
        csv.writer(file, lineterminator="\n").writerows([["epoch", "loss", "lr", "valid"], *rows])
    description = json.dumps({"format": FORMAT, "settings": settings}, indent=2)
    (folder / "model.json").write_text(description + "\n", encoding="utf-8", newline="\n")


def load_model(folder: Path, device: str) -> tuple[Model, dict[str, Any], History]:
    """The model, with the settings and the history stored beside it."""
    place = pick_device(RunSettings.parse({"device": device}).device)
    try:
        description = json.loads((folder / "model.json").read_bytes())
        if description["format"] > FORMAT:
            raise ValueError(
                f"its format is {description['format']}; this transkg reads up to {FORMAT}"
            )
        settings = RunSettings.parse(description["settings"])
        graph, weights = Graph.load(folder), load_file(folder / "weights.safetensors")
        _, *rows = csv.reader((folder / "history.csv").read_text(encoding="utf-8").splitlines())
        history = [[float(value) if value else None for value in row] for row in rows]
        model = model_class(settings.model)(graph, settings, place, weights)
        # Missing tables should fail here, and not at the first question.
        adjusted_distances(model, adjustment_of(model), model.facts("train")[:1], TAIL)
        return model, description["settings"], history
    except (
        OSError,
        ValueError,
        LookupError,
        RuntimeError,
        TypeError,
        ModuleNotFoundError,
        SafetensorError,
    ) as error:
        raise InputError(f"{folder}: cannot be loaded as a model: {error}") from None
