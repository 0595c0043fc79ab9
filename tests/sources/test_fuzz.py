"""The parsing that is ours: any input is read rightly, or refused with an InputError."""

import csv
import gzip
import io
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

from helpers import graph_with, labelled, read
from transkg.api.names import Names
from transkg.errors import InputError
from transkg.graph.labels import as_cell, as_iri
from transkg.settings.params import read_params, resolve
from transkg.settings.resolve import MODELS, accepted_by
from transkg.sources.rdf.lines import parse_chunk
from transkg.sweep.space import read_space

TABLE = b'head,relation,tail,label\r\na,r,"b, c",1\r\n# note\r\nb,r,a,-1\r\nc,s,a,1\r\n'
TRIPLES = b'<x:a> <x:r> <x:\\u00e9> .\n_:b <x:r> "c"@en .\n<x:a> <x:s> <x:b> . # note\n'
SEEDS = {
    "a.csv": TABLE,
    "a.tsv": b"a\tr\tb\nb\tr\tc\nc\ts\ta\n",
    "a.tsv.gz": gzip.compress(TABLE, mtime=0),
    "a.parquet": pd.read_csv(io.BytesIO(TABLE), comment="#").to_parquet(),
    "a.nt": TRIPLES,
    "a.nq": TRIPLES,
    "a.ttl": TRIPLES + b"<x:a> <x:r> <x:c>, ( <x:d> ) ; a [] .\n",
    "a.rdf": b'<?xml version="1.0" encoding="utf-8"?>\n'
    + rdflib.Graph().parse(data="<x:a> <x:r> <x:b> .").serialize(format="xml").encode()[39:],
    "a.jsonld": b'{"@context": {"r": {"@id": "x:r", "@type": "@id"}}, "@id": "x:a", "r": ["x:b"]}',
}
PIECES = [
    *(bytes([b]) for b in b"\t\n\r ,;|\"'#<>\\.:_-01[]{}&*!\0\xff"),
    b"\xef\xbb\xbf",
    b"\xc2\xa0",
]
PIECES += [
    b"\\ud800",
    b"\\UFFFFFFFF",
    b"head",
    b"tail",
    b"type",
    b"@prefix",
    b"!!int ",
    b"\xc2\xb2",
]


@st.composite
def mutated(draw, content):
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(content)))
        end = start + draw(st.sampled_from([0, 0, 1, 1, 5, 30, 10**6]))
        pieces = draw(st.lists(st.sampled_from(PIECES) | st.binary(max_size=2), max_size=3))
        content = content[:start] + b"".join(pieces) + content[end:]
    return content


@pytest.mark.parametrize("name", SEEDS)
@given(data=st.data(), role=st.sampled_from(["triples", "triples", "types", "ontology"]))
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, name, data, role):
    (tmp_path / name).write_bytes(data.draw(mutated(SEEDS[name])))
    (tmp_path / "clean.tsv").write_text("x:a\tx:r\tx:b\n")
    try:
        graph, _ = read(**{"triples": [tmp_path / "clean.tsv"]} | {role: [tmp_path / name]})
    except InputError as error:
        assert name in str(error)
    else:
        graph.save(tmp_path / "graph")
        assert all(label == as_cell(label)[-len(label) :] for label in graph.entities)


@given(st.sampled_from(["entity2id.txt", "train2id.txt"]), st.data())
def test_a_damaged_openke_folder_is_read_or_refused_by_name(tmp_path, name, data):
    files = {"entity2id.txt": b"2\na\t0\nb\t1\n", "relation2id.txt": b"1\nr\t0\n"}
    files |= {f"{part}2id.txt": b"2\n0 1 0\n1 0 0\n" for part in ("train", "valid", "test")}
    for file, content in (files | {name: data.draw(mutated(files[name]))}).items():
        (tmp_path / file).write_bytes(content)
    try:
        assert read(splits=tmp_path)[0].relations == ["r"]
    except InputError as error:
        assert "2id.txt:" in str(error)


characters = st.characters(exclude_categories=["Cs"], exclude_characters="\t\r\n\0")
labels = st.text(characters | st.sampled_from("\"',;|# =-"), min_size=1, max_size=6)
labels = labels.filter(lambda label: label == label.strip().strip("\x1a"))


@given(st.lists(st.tuples(labels, labels, labels), min_size=1, max_size=8), st.sampled_from("\t,;"))
def test_labels_survive_a_table_with_a_header(tmp_path, rows, delimiter):
    with (path := tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as file:
        rules = {"quoting": csv.QUOTE_NONE, "quotechar": None} if delimiter == "\t" else {}
        csv.writer(file, delimiter=delimiter, **rules).writerows(
            [("head", "relation", "tail"), *rows]
        )
    assert sorted(labelled(read(triples=[path])[0])) == sorted(set(rows))


@given(st.lists(labels | labels.map("x:{}".format), min_size=3, max_size=3))
def test_our_n_triples_are_read_alike_by_rdflib_and_by_our_line_parser(triple):
    line = " ".join([*(f"<{as_iri(label)}>" for label in triple), "."])
    statements, _ = parse_chunk(line.encode(), ".nt")
    (theirs,) = rdflib.Graph().parse(data=line, format="turtle")
    assert [*statements.heads, *statements.relations, *statements.tails] == list(map(str, theirs))


@given(st.lists(labels, min_size=1, max_size=5, unique=True), labels)
def test_a_label_finds_itself_and_any_name_finds_one_or_is_refused(known, other):
    names = Names(graph_with(known), "entities")
    assert list(map(names.of_cell, known)) == list(range(len(known)))
    with suppress(InputError):
        assert names.of_argument(other) in range(len(known))


@given(mutated((Path(__file__).parents[2] / "params.yaml").read_bytes()[:900]))
def test_a_damaged_params_file_is_read_or_refused_by_name(tmp_path, content):
    (tmp_path / "params.yaml").write_bytes(content)
    try:
        assert read_params(tmp_path / "params.yaml").runs
    except InputError as error:
        assert "params.yaml" in str(error)


keys = st.sampled_from(
    [*accepted_by(*MODELS).model_fields, "geo", "transe", "low", "high", "triples", 1, None]
)
scalars = (
    st.none()
    | st.booleans()
    | st.integers(-1, 3)
    | st.floats()
    | st.sampled_from([*MODELS, "auto"])
)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=2),
    max_leaves=4,
)
SECTIONS = "rho datasets models sources sample split evaluate train train.defaults train.models"
SECTIONS += " train.datasets train.models.transe train.datasets.geo.transe sources.mine sample.geo"


@given(st.sampled_from(SECTIONS.split()), values)
def test_any_value_anywhere_in_params_is_taken_or_refused(section, value):
    for key in reversed(section.split(".")):
        value = {key: value}
    with suppress(InputError):
        assert resolve({"datasets": ["geo"], "models": ["transe"]} | value).runs


@given(mutated(b"lr: {low: 0.001, high: 0.1, log: true}\ndim: [8, 16]\nreverse: true\n"))
def test_a_damaged_space_is_read_or_refused_by_name(tmp_path, content):
    (tmp_path / "space.yaml").write_bytes(content)
    try:
        assert read_space(str(tmp_path / "space.yaml"), {"model": "transe"}).axes
    except InputError as error:
        assert "space.yaml" in str(error)
