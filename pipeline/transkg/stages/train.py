"""Trains one run on one dataset, once for each of its seeds."""

import torch

from transkg.devices import pick_device
from transkg.graph.graph import Graph
from transkg.query.folder import write_model
from transkg.settings.run import RunSettings
from transkg.stages import checkpoints, layout
from transkg.stages.fingerprints import code_hash, file_hash
from transkg.training.calibrating import calibrate
from transkg.training.checkpoint import Checkpoint
from transkg.training.loop import train
from transkg.writing import whole


def run(dataset: str, name: str) -> None:
    values = layout.read_json(layout.settings_file(dataset, f"train-{name}"))["settings"]
    graph, settings = Graph.load(layout.split_folder(dataset)), RunSettings.parse(values)
    kept = checkpoints.folder_for(
        f"{dataset}-{name}",
        values,
        file_hash(layout.split_folder(dataset) / "graph.safetensors"),
        code_hash(__name__, f"transkg.models.{settings.model}"),
        torch.__version__,
        pick_device(settings.device).type,
    )
    with whole(layout.model_folder(dataset, name)) as draft:
        for repeat in range(settings.repeats):
            own = values | {"seed": settings.seed + repeat} if repeat else values
            checkpoint = Checkpoint(kept / f"{repeat}.safetensors")
            model, history = train(graph, RunSettings.parse(own), checkpoint=checkpoint)
            calibrate(model)
            write_model(layout.repeat_within(draft, repeat), model, own, history)
            del model  # before the next one is made
    checkpoints.mark_finished(kept)
