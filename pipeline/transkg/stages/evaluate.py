"""Measures one trained run on valid and test."""

import shutil

import numpy as np

from transkg.evaluation.metrics import Evaluation, evaluate, over_seeds
from transkg.query.folder import load_model, read_description
from transkg.query.glimpse import glimpse
from transkg.stages import checkpoints, layout
from transkg.writing import whole, write_json


def run(dataset: str, name: str) -> None:
    checkpoints.clear_finished()
    stage = layout.read_json(layout.settings_file(dataset, f"evaluate-{name}"))
    folder = layout.model_folder(dataset, name)

    def measured(repeat: int) -> Evaluation:
        model, _, history = load_model(layout.repeat_within(folder, repeat), stage["device"])
        result = evaluate(model, stage["settings"]["hits_at"], stage["settings"]["facts"])
        parameters = sum(table.numel() for table in model.learnt.values())
        result.metrics["training"] = {"epochs": len(history), "parameters": parameters}
        if repeat == 0:
            write_json(draft / "glimpse.json", glimpse(model, result))
        return result

    with whole(layout.details_folder(dataset, name)) as draft:
        results = [
            measured(n) for n in range(read_description(folder)["settings"].get("repeats", 1))
        ]
        np.save(draft / "ranks.npy", np.stack([each.ranks for each in results]).astype(np.float32))
        shutil.copyfile(folder / "history.csv", draft / "history.csv")
    layout.write_metrics(dataset, name, results[0].metrics | over_seeds(results))
