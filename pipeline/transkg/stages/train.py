"""Trains one run on one dataset."""

from transkg.graph.graph import Graph
from transkg.query.folder import save_model
from transkg.settings.run import RunSettings
from transkg.stages.layout import model_folder, read_json, settings_file, split_folder
from transkg.training.loop import train


def run(dataset: str, name: str) -> None:
    values = read_json(settings_file(dataset, f"train-{name}"))["settings"]
    model, history = train(Graph.load(split_folder(dataset)), RunSettings.parse(values))
    save_model(model_folder(dataset, name), model, values, history)
