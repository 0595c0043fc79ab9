"""The facts of one file by label, for a model to score or to learn."""

from collections.abc import Sequence
from pathlib import Path

from transkg.errors import InputError
from transkg.settings.data import SourceSettings
from transkg.sources import tables
from transkg.sources.builder import GraphBuilder
from transkg.sources.files import kind
from transkg.sources.own import read_own
from transkg.sources.tables.layouts import FACTS


def read_listed(path: Path, true_only: bool) -> tuple[list[list[str]], Sequence[int]]:
    """Heads, relations and tails. A table's are row by row and come with their lines, unless they
    are to be learnt: then all of the pipeline's checks apply."""
    if kind(path) in tables.SUFFIXES and not true_only:
        table = tables.read_table(path, FACTS)
        return table.columns[:3], table.lines
    read_own(SourceSettings(triples=[str(path)]), builder := GraphBuilder())
    if "all" not in (graph := builder.build()).parts or not len(graph.parts["all"]):
        raise InputError(f"{path}: holds no fact between two entities")
    return graph.labels(graph.parts["all"]), ()
