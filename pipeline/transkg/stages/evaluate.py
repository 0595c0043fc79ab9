"""Measures one trained run on valid and test."""

import shutil

import numpy as np

from transkg.devices import pick_device
from transkg.evaluation.metrics import Evaluation, evaluate, over_seeds
from transkg.processes import keep_freed_memory
from transkg.stages import checkpoints, layout
from transkg.store.folder import read_description, read_run
from transkg.tasks.report_samples import report_samples
from transkg.writing import whole, write_json


def run(dataset: str, name: str) -> None:
    keep_freed_memory()
    checkpoints.clear_finished()
    stage = layout.read_json(layout.settings_file(dataset, f"evaluate-{name}"))
    folder = layout.model_folder(dataset, name)

    def measured(repeat: int) -> Evaluation:
        run = read_run(
            layout.repeat_within(folder, repeat), pick_device(stage["device"]), stage["model"]
        )
        result = evaluate(run.scorer, stage["settings"]["hits_at"], stage["settings"]["facts"])
        parameters = sum(table.numel() for table in run.scorer.model.learnt.values())
        result.metrics["training"] = {"epochs": len(run.history), "parameters": parameters}
        if repeat == 0:
            write_json(
                temporary / "samples.json", report_samples(run.scorer, result.triples, result.ranks)
            )
        return result

    with whole(layout.details_folder(dataset, name)) as temporary:
        results = [
            measured(n) for n in range(read_description(folder)["settings"].get("repeats", 1))
        ]
        np.save(
            temporary / "ranks.npy", np.stack([each.ranks for each in results]).astype(np.float32)
        )
        shutil.copyfile(folder / "history.csv", temporary / "history.csv")
    layout.write_metrics(dataset, name, results[0].metrics | over_seeds(results))
