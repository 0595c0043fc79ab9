"""A user's own files: an entry of `sources` in params.yaml."""

from pathlib import Path

from transkg.errors import InputError
from transkg.settings.data import SourceSettings
from transkg.sources.builder import GraphBuilder
from transkg.sources.files import kind
from transkg.sources.formats import table_formats
from transkg.sources.ids import read_openke
from transkg.sources.reader import Reader

SPLIT_NAMES = {"train": ["train"], "valid": ["valid", "dev", "validation", "val"], "test": ["test"]}


def read_own(source: SourceSettings, builder: GraphBuilder) -> None:
    reader, ontology, types = Reader(builder, source), source.ontology, source.types
    if source.splits:
        folder = Path(source.splits)
        _read_splits(folder, reader)
        ontology = [*ontology, *map(str, _find(folder, ["relation_types"]))]
        types = [*types, *map(str, _find(folder, ["entity_types"]))]
    else:
        reader.triples((name, "all") for name in source.triples)
    for read, names in (
        (reader.ontology, ontology),
        (reader.nodes, source.nodes),
        (reader.types, types),
    ):
        for name in names:
            read(name)


def _read_splits(folder: Path, reader: Reader) -> None:
    tables = {split: _find(folder, names) for split, names in SPLIT_NAMES.items()}
    if not tables["train"] and (folder / "train2id.txt").exists():
        read_openke(folder, reader.builder, reader.settings.encoding)
    elif split := next((split for split, found in tables.items() if not found), None):
        raise InputError(
            f"{folder}: has no {split} table, such as {split}.tsv. "
            "To have the pipeline make the split, list the files under `triples` instead"
        )
    else:
        reader.triples((path, split) for split, (path,) in tables.items())


def _find(folder: Path, stems: list[str]) -> list[Path]:
    """The table with one of those names, if there is one."""
    found = [
        path
        for path in sorted(folder.iterdir())
        if path.name.lower().partition(".")[0] in stems and kind(path) in table_formats()
    ]
    if len(found) > 1:
        raise InputError(
            f"{folder}: both {found[0].name} and {found[1].name} could be {stems[0]}; keep one"
        )
    return found
