"""Measures one trained run on valid and test."""

from transkg.evaluation.metrics import evaluate
from transkg.query.folder import load_model
from transkg.stages.layout import metrics_file, model_folder, read_json, settings_file, write_json


def run(dataset: str, name: str) -> None:
    stage = read_json(settings_file(dataset, f"evaluate-{name}"))
    model, *_ = load_model(model_folder(dataset, name), stage["device"])
    write_json(metrics_file(dataset, name), evaluate(model, stage["settings"]["hits_at"]))
