"""Reads a dataset's files into a graph of ids, with each relation's domain and range."""

from transkg.settings.data import SourceSettings
from transkg.sources.dataset import read_dataset
from transkg.stages.layout import extract_folder, read_json, settings_file, write_json


def run(dataset: str) -> None:
    source, folder = read_json(settings_file(dataset, "extract"))["source"], extract_folder(dataset)
    graph, notes = read_dataset(dataset, source and SourceSettings.parse(source), folder)
    report = {
        "bad_lines": notes.bad_lines,
        "first_bad_lines": notes.first_bad_lines,
        "skipped": dict(sorted((+notes.skipped).items())),
    }
    write_json(folder / "notes.json", report)
    graph.save(folder)
