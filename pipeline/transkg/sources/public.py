"""The built-in datasets that are downloaded: DBpedia, and the benchmarks with their own splits."""

import json
import os
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from transkg.errors import InputError
from transkg.graph.graph import SPLITS
from transkg.sources.builder import GraphBuilder
from transkg.sources.downloads import public_file
from transkg.sources.files import read_text
from transkg.sources.ids import read_ids, read_names
from transkg.sources.rdf import read_rdf
from transkg.sources.reader import Reader
from transkg.sources.schema import SUBCLASS
from transkg.sources.texts import FROM_A_TABLE


def dbpedia(builder: GraphBuilder) -> None:
    names = "dbpedia_2016-10.owl", "instance_types_en.ttl.bz2", "mappingbased_objects_en.ttl.bz2"
    ontology, types, triples = (public_file(f"dbpedia/{n}", builder.notes.tell) for n in names)
    read_rdf(ontology, builder, split=None)
    read_rdf(types, builder, split=None)
    read_rdf(triples, builder)


def dbpedia98k(builder: GraphBuilder) -> None:
    # Its repository also has type_instance.txt, whose ids match nothing.
    entities, relations, types = (
        read_names(public_file(f"dbpedia98k/{name}2id.txt"))
        for name in ("instance", "relation", "type")
    )
    builder.add_signatures(
        *read_ids(public_file("dbpedia98k/relation_type.txt"), relations, types, types)
    )
    for split in SPLITS:
        builder.add_triples(
            split, *read_ids(public_file(f"dbpedia98k/{split}.txt"), entities, relations, entities)
        )


def codex_m(builder: GraphBuilder) -> None:
    """Its authors checked its false triples. It names relations and types, but not all entities."""
    splits = {split: f"{split}.txt" for split in SPLITS}
    splits |= {f"{split}_false": f"{split}_negatives.txt" for split in ("valid", "test")}
    Reader(builder).triples((public_file(f"codex/{file}"), split) for split, file in splits.items())
    with _optional_texts(builder):
        relations, types, typed = (
            json.loads(public_file(f"codex/{name}.json").read_bytes())
            for name in ("relations", "types", "entity2types")
        )
        pairs = [
            (x, type_) for x, own in typed.items() if x in builder.entities.ids for type_ in own
        ]
        builder.add_types(*zip(*pairs, strict=True))
        used = {*builder.entities.ids, *builder.relations.ids, *(type_ for _, type_ in pairs)}
        items = [(id_, item) for id_, item in (relations | types).items() if id_ in used]
        _offer(builder, "name", [(id_, item["label"]) for id_, item in items])
        _offer(builder, "description", [(id_, item["description"] or "") for id_, item in items])


def fb15k(builder: GraphBuilder) -> None:
    Reader(builder).triples((public_file(f"fb15k/{split}.txt"), split) for split in SPLITS)
    _freebase_types(builder)
    _freebase_texts(builder)


def fb15k237(builder: GraphBuilder) -> None:
    _archived("fb15k237/FB15k-237.tar.gz", builder)
    _freebase_types(builder)
    _freebase_texts(builder)


def _wordnet(name: str, builder: GraphBuilder, folder: str = "") -> None:
    _archived(name, builder, folder)
    with _optional_texts(builder):
        glossed = _pairs("wn18rr-text/entity2text.txt")  # "name, gloss"
        _offer(builder, "name", _pairs("wn18rr-text/relation2text.txt"))
        _offer(builder, "name", [(id_, text.partition(", ")[0]) for id_, text in glossed])
        _offer(builder, "description", [(id_, text.partition(", ")[2]) for id_, text in glossed])


def _freebase_types(builder: GraphBuilder) -> None:
    reader, signatures = Reader(builder), public_file("freebase-types/relationType.txt")
    reader.ontology(signatures)
    for name in {each for row in read_text(signatures).splitlines() for each in row.split()[1:]}:
        # people/person lies in the Freebase domain "people".
        builder.schema.add(name, SUBCLASS, name.rpartition("/")[0] or name)
    reader.types(public_file("freebase-types/entity2type.txt"))


def _freebase_texts(builder: GraphBuilder) -> None:
    with _optional_texts(builder):
        for kind in ("entity", "relation"):
            _offer(builder, "name", _pairs(f"fb15k237-text/{kind}2text.txt"))
        items = json.loads(public_file("fb15k237-text/entity2wikidata.json").read_bytes())
        _offer(builder, "description", [(k, v["description"] or "") for k, v in items.items()])


@contextmanager
def _optional_texts(builder: GraphBuilder) -> Iterator[None]:
    """A mirror that holds only a benchmark's triples still serves it."""
    try:
        yield
    except InputError:
        if not os.environ.get("TRANSKG_MIRROR"):
            raise
        builder.notes.tell("TRANSKG_MIRROR lacks this dataset's names and descriptions.")


def _pairs(name: str) -> list[tuple[str, str]]:
    return [row.partition("\t")[::2] for row in read_text(public_file(name)).splitlines()]


def _offer(builder: GraphBuilder, text_field: str, texts: list[tuple[str, str]]) -> None:
    builder.texts.add(text_field, ((label, FROM_A_TABLE, text) for label, text in texts))


def _archived(name: str, builder: GraphBuilder, folder: str = "", valid: str = "valid") -> None:
    """Three tables in an archive. They are copied out by name, so no member chooses where it lands."""
    archive = public_file(name)
    with TemporaryDirectory() as scratch:
        for split, stem in zip(SPLITS, ("train", valid, "test"), strict=True):
            table = Path(scratch, f"{stem}.txt")
            table.write_bytes(_member(archive, folder + table.name))
            Reader(builder).triples([(table, split)])


def _member(archive: Path, name: str) -> bytes:
    if archive.suffix == ".zip":
        return zipfile.Path(archive, name).read_bytes()
    with tarfile.open(archive) as tar:
        file = tar.extractfile(name)
        return file.read() if file else b""


_socher = partial(_archived, "socher/nips13-dataset.tar.bz2", valid="dev")

READERS: dict[str, Callable[[GraphBuilder], None]] = {
    "codex_m": codex_m,
    "dbpedia": dbpedia,
    "dbpedia98k": dbpedia98k,
    "fb13": partial(_socher, folder="nips13-dataset/Freebase/"),
    "fb15k": fb15k,
    "fb15k237": fb15k237,
    "umls": partial(_archived, "umls/umls.tar.gz"),
    "wn11": partial(_socher, folder="nips13-dataset/Wordnet/"),
    "wn18": partial(_wordnet, "wn18/wn18.zip", folder="wn18/"),
    "wn18rr": partial(_wordnet, "wn18rr/WN18RR.tar.gz"),
}
