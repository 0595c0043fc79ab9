"""Samples and splits a dataset, and writes its data report."""

from transkg.errors import InputError
from transkg.graph.export import write_tables
from transkg.graph.graph import SPLITS, Graph
from transkg.graph.profile import profile
from transkg.graph.split import split
from transkg.settings.data import SampleSettings, SplitSettings
from transkg.stages import layout
from transkg.writing import whole


def run(dataset: str) -> None:
    settings = layout.read_json(layout.settings_file(dataset, "split"))
    notes = layout.read_json(layout.extract_folder(dataset) / "notes.json")
    graph = Graph.load(layout.extract_folder(dataset))
    labelled = {name for name in SPLITS if f"{name}_false" in graph.parts}
    if sample := settings["sample"] and SampleSettings.parse(settings["sample"]):
        notes["sampled_from"] = {
            "triples": len(graph.parts["all"]),
            "entities": len(graph.entities),
        }
    try:
        graph = split(graph, SplitSettings.parse(settings["split"]), sample)
    except InputError as error:
        raise InputError(f"{dataset}: {error}") from None

    with whole(layout.split_folder(dataset)) as draft:
        graph.save(draft)
        write_tables(graph, draft, labelled)
    layout.write_metrics(dataset, "data", profile(graph, labelled) | notes)
