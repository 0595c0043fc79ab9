"""Trains one run on one dataset, once for each of its seeds."""

from transkg.graph.graph import Graph
from transkg.query.folder import save_model
from transkg.settings.run import RunSettings
from transkg.stages.layout import model_folder, read_json, settings_file, split_folder
from transkg.training.calibrating import calibrate
from transkg.training.loop import train


def run(dataset: str, name: str) -> None:
    values = read_json(settings_file(dataset, f"train-{name}"))["settings"]
    graph = Graph.load(split_folder(dataset))
    for repeat in range(values.get("repeats", 1)):
        own = values | {"seed": values["seed"] + repeat} if repeat else values
        model, history = train(graph, RunSettings.parse(own))
        calibrate(model)
        save_model(model_folder(dataset, name, repeat), model, own, history)
        del model  # before the next one is made
