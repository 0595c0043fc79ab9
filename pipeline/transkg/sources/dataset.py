"""A dataset by name: a user's files, or one that is built in."""

from pathlib import Path

from transkg.graph.graph import Graph
from transkg.settings.data import SourceSettings
from transkg.sources.builder import GraphBuilder
from transkg.sources.geo import write_geo
from transkg.sources.notes import Notes
from transkg.sources.own import read_own
from transkg.sources.public import READERS
from transkg.sources.usable import check_graph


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
    check_graph(name, graph, builder.notes)
    return graph, builder.notes
