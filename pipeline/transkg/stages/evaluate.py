"""Measures one trained run on valid and test."""

import numpy as np

from transkg.evaluation.metrics import Evaluation, evaluate, over_seeds
from transkg.query.folder import load_model
from transkg.stages import layout


def run(dataset: str, name: str) -> None:
    stage = layout.read_json(layout.settings_file(dataset, f"evaluate-{name}"))
    repeats = layout.read_json(layout.model_folder(dataset, name) / "model.json")["settings"].get(
        "repeats", 1
    )

    def measured(repeat: int) -> Evaluation:
        model, *_ = load_model(layout.model_folder(dataset, name, repeat), stage["device"])
        return evaluate(model, stage["settings"]["hits_at"], stage["settings"]["facts"])

    results = [measured(repeat) for repeat in range(repeats)]
    ranks = layout.ranks_file(dataset, name)
    ranks.parent.mkdir(parents=True, exist_ok=True)
    np.save(ranks, np.stack([each.ranks for each in results]).astype(np.float32))
    layout.write_json(layout.metrics_file(dataset, name), results[0].metrics | over_seeds(results))
