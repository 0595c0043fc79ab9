"""Reads a dataset's files into a graph of ids, with each relation's domain and range."""

from transkg.progress import notice
from transkg.settings.data import SourceSettings
from transkg.sources.dataset import read_dataset
from transkg.sources.preview import preview
from transkg.stages.layout import extract_folder, read_json, settings_file
from transkg.writing import whole, write_json


def run(dataset: str) -> None:
    source = read_json(settings_file(dataset, "extract"))["source"]
    with whole(extract_folder(dataset)) as temporary:
        graph, notes = read_dataset(dataset, source and SourceSettings.parse(source), temporary)
        notice(preview(graph, notes))
        graph.save(temporary)
        write_json(temporary / "notes.json", notes.report())
