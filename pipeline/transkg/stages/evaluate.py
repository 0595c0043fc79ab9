"""Measures one trained run on valid and test."""

import numpy as np

from transkg.evaluation.metrics import Evaluation, evaluate, over_seeds
from transkg.query.folder import load_model
from transkg.query.glimpse import glimpse
from transkg.stages import layout


def run(dataset: str, name: str) -> None:
    stage = layout.read_json(layout.settings_file(dataset, f"evaluate-{name}"))
    trained = layout.read_json(layout.model_folder(dataset, name) / "model.json")["settings"]
    details = layout.details_folder(dataset, name)

    def measured(repeat: int) -> Evaluation:
        model, *_ = load_model(layout.model_folder(dataset, name, repeat), stage["device"])
        result = evaluate(model, stage["settings"]["hits_at"], stage["settings"]["facts"])
        if repeat == 0:
            layout.write_json(details / "glimpse.json", glimpse(model, result))
        return result

    results = [measured(repeat) for repeat in range(trained.get("repeats", 1))]
    np.save(details / "ranks.npy", np.stack([each.ranks for each in results]).astype(np.float32))
    layout.write_json(layout.metrics_file(dataset, name), results[0].metrics | over_seeds(results))
