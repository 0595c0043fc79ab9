"""A user's own files: an entry of `sources` in params.yaml."""

from collections.abc import Callable
from pathlib import Path

from transkg.errors import InputError
from transkg.settings.data import SourceSettings
from transkg.sources import rdf, tables
from transkg.sources.builder import GraphBuilder
from transkg.sources.files import kind
from transkg.sources.ids import read_openke

SPLIT_NAMES = {"train": ["train"], "valid": ["valid", "dev", "validation", "val"], "test": ["test"]}


def read_own(source: SourceSettings, builder: GraphBuilder) -> None:
    for name in source.ontology:
        _read(Path(name), builder, tables.read_relation_types, facts=False)
    for name in source.types:
        _read(Path(name), builder, tables.read_entity_types, facts=False)
    for name in source.triples:
        _read(Path(name), builder, tables.read_facts, facts=True)
    if source.splits:
        read_splits(Path(source.splits), builder)


def _read(
    path: Path, builder: GraphBuilder, read_table: Callable[[Path, GraphBuilder], None], facts: bool
) -> None:
    if kind(path) in rdf.SUFFIXES:
        rdf.read_rdf(path, builder, facts)
    elif kind(path) in tables.SUFFIXES:
        read_table(path, builder)
    else:
        accepted = " ".join(sorted(rdf.SUFFIXES | tables.SUFFIXES))
        raise InputError(
            f"{path}: the name does not tell the format. Accepted, plain or as .gz, .bz2 or .xz: {accepted}"
        )


def read_splits(folder: Path, builder: GraphBuilder) -> None:
    if not _find(folder, ["train"]) and (folder / "train2id.txt").exists():
        read_openke(folder, builder)
    else:
        for part, names in SPLIT_NAMES.items():
            if not (path := _find(folder, names)):
                raise InputError(
                    f"{folder}: has no {part} table, such as {part}.tsv. "
                    "To have the pipeline make the split, list the files under `triples` instead"
                )
            tables.read_facts(path, builder, part)
    if path := _find(folder, ["relation_types"]):
        tables.read_relation_types(path, builder)
    if path := _find(folder, ["entity_types"]):
        tables.read_entity_types(path, builder)


def _find(folder: Path, stems: list[str]) -> Path | None:
    found = [
        path
        for path in sorted(folder.iterdir())
        if path.name.lower().partition(".")[0] in stems and kind(path) in tables.SUFFIXES
    ]
    if len(found) > 1:
        raise InputError(
            f"{folder}: both {found[0].name} and {found[1].name} could be {stems[0]}; keep one"
        )
    return found[0] if found else None
