"""A dataset by name: a user's files, or one that is built in."""

from pathlib import Path

import numpy as np

from transkg.errors import InputError
from transkg.graph.graph import SPLITS, Graph
from transkg.settings.data import SourceSettings
from transkg.sources.builder import GraphBuilder, Notes
from transkg.sources.geo import write_geo
from transkg.sources.own import read_own
from transkg.sources.public import READERS


def read_dataset(name: str, source: SourceSettings | None, folder: Path) -> tuple[Graph, Notes]:
    """`geo` writes its RDF files under `folder`."""
    builder = GraphBuilder()
    if source:
        read_own(source, builder)
    elif name == "geo":
        read_own(write_geo(folder / "rdf"), builder)
    else:
        READERS[name](builder)
    graph = builder.build()
    _check(name, graph, builder.notes.report()["skipped"])
    return graph, builder.notes


def _check(dataset: str, graph: Graph, skipped: dict[str, int]) -> None:
    for part in ("all",) if "all" in graph.parts else SPLITS:
        facts = graph.parts[part]
        what = "its files hold" if part == "all" else f"its {part} table holds"
        if not len(facts):
            raise InputError(
                f"{dataset}: {what} no fact between two entities; skipped: {skipped or 'nothing'}"
            )
        if part in ("valid", "test") and np.isin(facts[:, 1], graph.train[:, 1]).mean() < 0.5:
            raise InputError(
                f"{dataset}: {what} mostly relations that train lacks. "
                "Are the columns of all three in the same order, or named by a header?"
            )
