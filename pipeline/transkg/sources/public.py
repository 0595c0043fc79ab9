"""The built-in datasets that are downloaded: DBpedia, and the benchmarks with their own splits."""

import tarfile
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from transkg.graph.graph import SPLITS
from transkg.sources import tables
from transkg.sources.builder import GraphBuilder
from transkg.sources.downloads import public_file
from transkg.sources.ids import read_ids, read_names
from transkg.sources.rdf import read_rdf
from transkg.sources.schema import SUBCLASS
from transkg.sources.tables.layouts import RELATION_TYPES


def dbpedia(builder: GraphBuilder) -> None:
    names = "dbpedia_2016-10.owl", "instance_types_en.ttl.bz2", "mappingbased_objects_en.ttl.bz2"
    ontology, types, facts = (public_file(f"dbpedia/{name}") for name in names)
    read_rdf(ontology, builder, facts=False)
    read_rdf(types, builder, facts=False)
    read_rdf(facts, builder)


def dbpedia98k(builder: GraphBuilder) -> None:
    # Its repository also has type_instance.txt, whose ids match nothing.
    entities, relations, types = (
        read_names(public_file(f"dbpedia98k/{name}2id.txt"))
        for name in ("instance", "relation", "type")
    )
    builder.add_signatures(
        *read_ids(public_file("dbpedia98k/relation_type.txt"), relations, types, types)
    )
    for part in SPLITS:
        builder.add_facts(
            part, *read_ids(public_file(f"dbpedia98k/{part}.txt"), entities, relations, entities)
        )


def fb15k(builder: GraphBuilder) -> None:
    for part in SPLITS:
        tables.read_facts(public_file(f"fb15k/{part}.txt"), builder, part)
    _freebase_types(builder)


def fb15k237(builder: GraphBuilder) -> None:
    _archived("fb15k237/FB15k-237.tar.gz", builder)
    _freebase_types(builder)


def _freebase_types(builder: GraphBuilder) -> None:
    relations, *slots = tables.read_table(
        public_file("freebase-types/relationType.txt"), RELATION_TYPES
    ).columns
    builder.add_signatures(relations, *slots)
    for name in {*slots[0], *slots[1]}:  # people/person lies in the Freebase domain "people"
        builder.schema.add(name, SUBCLASS, name.rpartition("/")[0] or name)
    tables.read_entity_types(public_file("freebase-types/entity2type.txt"), builder)


def _archived(name: str, builder: GraphBuilder, folder: str = "", valid: str = "valid") -> None:
    """Three tables in an archive. They are copied out by name, so no member chooses where it lands."""
    archive = public_file(name)
    with TemporaryDirectory() as scratch:
        for part, stem in zip(SPLITS, ("train", valid, "test"), strict=True):
            table = Path(scratch, f"{stem}.txt")
            table.write_bytes(_member(archive, folder + table.name))
            tables.read_facts(table, builder, part)


def _member(archive: Path, name: str) -> bytes:
    if archive.suffix == ".zip":
        return zipfile.Path(archive, name).read_bytes()
    with tarfile.open(archive) as tar:
        file = tar.extractfile(name)
        return file.read() if file else b""


_socher = partial(_archived, "socher/nips13-dataset.tar.bz2", valid="dev")

READERS: dict[str, Callable[[GraphBuilder], None]] = {
    "dbpedia": dbpedia,
    "dbpedia98k": dbpedia98k,
    "fb13": partial(_socher, folder="nips13-dataset/Freebase/"),
    "fb15k": fb15k,
    "fb15k237": fb15k237,
    "umls": partial(_archived, "umls/umls.tar.gz"),
    "wn11": partial(_socher, folder="nips13-dataset/Wordnet/"),
    "wn18": partial(_archived, "wn18/wn18.zip", folder="wn18/"),
    "wn18rr": partial(_archived, "wn18rr/WN18RR.tar.gz"),
}
