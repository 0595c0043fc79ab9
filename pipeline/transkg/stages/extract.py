"""Reads a dataset's files into a graph of ids, with each relation's domain and range."""

import numpy as np

from transkg.errors import InputError
from transkg.graph.graph import SPLITS, Graph
from transkg.settings.data import SourceSettings
from transkg.sources.builder import GraphBuilder
from transkg.sources.geo import write_geo
from transkg.sources.own import read_own
from transkg.sources.public import READERS
from transkg.stages.layout import extract_folder, read_json, settings_file, write_json


def run(dataset: str) -> None:
    source = read_json(settings_file(dataset, "extract"))["source"]
    folder, builder = extract_folder(dataset), GraphBuilder()
    if source:
        read_own(SourceSettings.parse(source), builder)
    elif dataset == "geo":
        read_own(write_geo(folder / "rdf"), builder)
    else:
        READERS[dataset](builder)

    graph, notes = builder.build(), builder.notes
    skipped = dict(sorted((+notes.skipped).items()))
    _check(dataset, graph, skipped)
    report = {
        "bad_lines": notes.bad_lines,
        "first_bad_lines": notes.first_bad_lines,
        "skipped": skipped,
    }
    write_json(folder / "notes.json", report)
    graph.save(folder)


def _check(dataset: str, graph: Graph, skipped: dict[str, int]) -> None:
    for part in ("all",) if "all" in graph.parts else SPLITS:
        facts, what = (
            graph.parts[part],
            "its files hold" if part == "all" else f"its {part} table holds",
        )
        if not len(facts):
            raise InputError(
                f"{dataset}: {what} no fact between two entities; skipped: {skipped or 'nothing'}"
            )
        if part in ("valid", "test") and np.isin(facts[:, 1], graph.train[:, 1]).mean() < 0.5:
            raise InputError(
                f"{dataset}: {what} mostly relations that train lacks. "
                "Are the columns of all three in the same order, or named by a header?"
            )
