"""Trains one run on one dataset, once for each of its seeds."""

import torch

from transkg.devices import pick_device
from transkg.graph.graph import Graph
from transkg.settings.resolve import exact_settings
from transkg.stages import checkpoints, layout
from transkg.stages.fingerprints import code_hash, file_hash, part_modules
from transkg.store.folder import write_run
from transkg.training.checkpoint import Checkpoint
from transkg.training.fit import fit
from transkg.writing import whole


def run(dataset: str, name: str) -> None:
    values = layout.read_json(layout.settings_file(dataset, f"train-{name}"))["settings"]
    graph, settings = Graph.load(layout.split_folder(dataset)), exact_settings(values)
    kept = checkpoints.folder_for(
        f"{dataset}-{name}",
        values,
        file_hash(layout.split_folder(dataset) / "graph.safetensors"),
        code_hash(__name__, *part_modules(settings)),
        torch.__version__,
        pick_device(settings.device).type,
    )
    with whole(layout.model_folder(dataset, name)) as temporary:
        for repeat in range(settings.repeats):
            own = settings.model_copy(update={"seed": settings.seed + repeat})
            checkpoint = Checkpoint(kept / f"{repeat}.safetensors")
            write_run(layout.repeat_within(temporary, repeat), fit(graph, own, checkpoint))
    checkpoints.mark_finished(kept)
