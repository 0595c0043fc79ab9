"""The built-in datasets and real dump files, through the extract and split stages."""

import bz2
import csv
import json
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from helpers import town_triples
from transkg.errors import InputError
from transkg.graph.graph import Graph
from transkg.graph.statistics import categories
from transkg.report.data import data_report
from transkg.settings.data import SourceSettings
from transkg.sources.builder import GraphBuilder
from transkg.sources.dataset import read_dataset
from transkg.sources.downloads import listed
from transkg.sources.rdf import read_rdf
from transkg.stages import configure, extract, split

DBO, DBR = "http://dbpedia.org/ontology/", "http://dbpedia.org/resource/"


@pytest.fixture
def prepare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(dataset, **params):
        Path("params.yaml").write_text(
            json.dumps({"datasets": [dataset], "models": ["transe"]} | params)
        )
        configure.run()
        extract.run(dataset)
        split.run(dataset)
        report = json.loads(Path("metrics", dataset, "data.json").read_bytes())
        assert f"{report['train']:,}" in data_report(report)
        return report, Graph.load(Path("data", dataset, "split"))

    return run


def test_geo_is_typed_has_every_category_and_marks_what_is_derived(prepare):
    report, graph = prepare("geo")
    assert (report["triples"], report["entities"], report["relations"]) == (34_121, 7_654, 10)
    assert (report["bad_lines"], report["type_clashes"]["facts"]) == (0, 0)
    assert set(report["type_coverage"].values()) == {1}
    assert set(categories(graph)) == {0, 1, 2, 3}
    stated, derived = (
        Path(f"data/geo/extract/rdf/{n}.nt").read_text("utf-8") for n in ("stated", "derived")
    )
    assert re.search(r"/Lyon> <\S+/country> <\S+/France>", stated)
    assert "nearestCity" in derived and "nearestCity" not in stated


def test_dbpedia_is_sampled_from_files_in_the_dumps_formats(prepare, tmp_path):
    def dump(name, lines):
        text = ["# started 2017\n", *lines, "# completed 2017\n"]
        (mirror / name).write_bytes(
            b"".join(bz2.compress("".join(part).encode()) for part in (text[:9], text[9:]))
        )

    (mirror := tmp_path / "mirror/dbpedia").mkdir(parents=True)
    triples = town_triples() + [(f"stub{n}", "livesIn", "town0") for n in range(500)]
    dump(
        "mappingbased_objects_en.ttl.bz2",
        [f"<{DBR}{h}> <{DBO}{r}> <{DBR}{t}> .\n" for h, r, t in triples],
    )
    dump(
        "instance_types_en.ttl.bz2",
        [f"<{DBR}town0> <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <{DBO}City> .\n"],
    )
    (mirror / "dbpedia_2016-10.owl").write_text(
        f"""<?xml version="1.0"?><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
        xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#"><rdf:Description rdf:about="{DBO}livesIn">
        <rdfs:range rdf:resource="{DBO}City"/></rdf:Description></rdf:RDF>"""
    )
    report, graph = prepare("dbpedia", sample={"dbpedia": {"entities": 130, "triples": 600}})
    assert (report["entities"], report["triples"], report["sampled_from"]["triples"]) == (
        130,
        600,
        len(triples),
    )
    assert not any("stub" in entity for entity in graph.entities)
    assert graph.types[graph.slots[graph.relations.index(f"{DBO}livesIn"), 1]] == f"{DBO}City"
    assert prepare("dbpedia", sample={"dbpedia": "all"})[0]["triples"] == len(triples)


def test_files_without_triples_are_refused(prepare):
    Path("names.nt").write_text('<x:a> <x:name> "A" .\n')
    with pytest.raises(InputError, match=r"no triple between two entities.*1 literal values"):
        prepare("mine", sources={"mine": {"triples": ["names.nt"]}})


def test_a_ready_split_whose_columns_disagree_is_refused(prepare):
    Path("ready").mkdir()
    for name, text in {
        "train": "head,tail,relation\na,b,r\n",
        "valid": "b,a,r\n",
        "test": "a,a,r\n",
    }.items():
        Path("ready", f"{name}.csv").write_text(text)
    with pytest.raises(InputError, match="valid table holds mostly relations that train lacks"):
        prepare("mine", sources={"mine": {"splits": "ready"}})


@pytest.fixture(scope="module")
def mirror(real_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mirror")
    subprocess.run(["bash", real_data / "make-mirror", folder], check=True, capture_output=True)
    # A stand-in for the one file that has no checksum: ids in the real format.
    (folder / "dbpedia98k/train.txt").write_text(
        "".join(f"{n}\t{n % 294}\t{n // 2}\n" for n in range(98_022))
    )
    return folder


COUNTS = {  # entities, relations, types, train, valid, test
    "fb15k": (14_951, 1_345, 571, 483_142, 50_000, 59_071),
    "fb15k237": (14_541, 237, 181, 272_115, 17_535, 20_466),
    "wn18": (40_943, 18, 0, 141_442, 5_000, 5_000),
    "wn18rr": (40_943, 11, 0, 86_835, 3_034, 3_134),
    "wn11": (38_588, 11, 0, 112_581, 5_218, 21_088),
    "fb13": (75_043, 13, 0, 316_232, 11_816, 47_466),
    "umls": (135, 46, 0, 5_216, 652, 661),
    "dbpedia98k": (98_022, 294, 91, 98_022, 60_000, 60_000),
}


@pytest.mark.parametrize("name", COUNTS)
def test_a_benchmark_has_its_published_counts(prepare, mirror, monkeypatch, name):
    monkeypatch.setenv("TRANSKG_MIRROR", str(mirror))
    entry = listed()["dbpedia98k/train.txt"]  # the mirror has only a stand-in for it
    monkeypatch.setitem(listed(), entry.name, entry._replace(git_blob=None))
    report, _ = prepare(name)
    assert (
        tuple(report[key] for key in ("entities", "relations", "types", "train", "valid", "test"))
        == COUNTS[name]
    )
    assert report["false_facts"]["origin"] == (
        "labelled" if name in ("wn11", "fb13") else "generated"
    )


@pytest.mark.parametrize(
    ("name", "label", "text"),
    [
        ("fb15k237", "/m/010016", ("Denton", "city in Texas, United States")),
        ("wn18rr", "00590383", ("chieftainship", "the position of chieftain")),
    ],
)
def test_a_benchmark_has_its_names_and_descriptions(
    mirror, monkeypatch, tmp_path, name, label, text
):
    monkeypatch.setenv("TRANSKG_MIRROR", str(mirror))
    graph, _ = read_dataset(name, None, tmp_path)
    assert graph.vocabulary.text("entities", label) == text
    assert len(graph.vocabulary.texts["entities"]) == len(graph.entities)


def test_a_real_dbpedia_dump(prepare, real_data):
    files = {
        "triples": "triples.nt.bz2",
        "ontology": "dbpedia_2016-10.owl.bz2",
        "types": "instance_types.nt.bz2",
    }
    source = {key: str(real_data / "db100k" / name) for key, name in files.items()}
    report, _ = prepare("db", sources={"db": source})
    assert (report["triples"], report["entities"], report["relations"]) == (697_458, 99_604, 470)
    assert report["twins"]["largest"][0]["relations"] == [
        f"{DBO}associatedBand",
        f"{DBO}associatedMusicalArtist",
    ]
    assert report["type_clashes"]["share"] == pytest.approx(0.14, abs=0.005)


EXCERPTS = {  # statement lines, and the bad ones among them
    "2015-10_mappingbased_objects_en.ttl.bz2": (582, 0),
    "2015-10_instance_types_en.ttl.bz2": (75, 0),
    "2015-10_instance_types_transitive_en.ttl.bz2": (469, 0),
    "2015-10_mappingbased_literals_en.ttl.bz2": (377, 0),
    "3.4_instancetype_en.nt": (110, 0),
    "3.4_longabstract_en.nt": (23, 0),
    "infobox-properties_en.tql": (10, 0),
    "instance-types_ga_invalid-utf8.ttl.bz2": (8_598, 2),
    "2019.08.30_infobox-properties_de_langString.ttl.bz2": (100, 0),
    "infobox-properties_de_space-in-iri.nt.bz2": (98, 1),
    "2019.07.01_specific-mappingbased-properties_ga.ttl.bz2": (1_645, 0),
    "2019.07.01_specific-mappingbased-properties_cy_empty.ttl.bz2": (0, 0),
    "2016-10_ontology_comma-classes.nt": (16, 0),
}


@pytest.mark.parametrize("name", EXCERPTS)
def test_every_line_of_a_dump_excerpt_is_accounted_for(real_data, name):
    builder = GraphBuilder()
    statements = read_rdf(real_data / "dump-excerpts" / name, builder, split=None)
    assert (statements, builder.notes.bad_lines) == EXCERPTS[name]
    assert builder.notes.skipped.total() + builder.notes.bad_lines == statements


def test_an_excerpt_with_no_good_line_is_refused(real_data):
    with pytest.raises(InputError, match="2 of 2 statements are bad"):
        read_rdf(real_data / "dump-excerpts/2019_instance-types_en_quote-in-iri.nt", GraphBuilder())


def test_the_w3c_suites_give_their_counts(real_data, tmp_path):
    with tarfile.open(real_data / "w3c-rdf-tests.tar.bz2") as archive:
        archive.extractall(tmp_path, filter="data")
    with (tmp_path / "w3c/index.tsv").open() as index:
        cases = list(csv.DictReader(index, delimiter="\t"))
    misses = {}
    for case in cases:
        builder = GraphBuilder()
        found = read_rdf(tmp_path / "w3c" / case["file"], builder), builder.notes.bad_lines
        if found != (int(case["expected_triples"]), 0):
            misses[case["file"]] = found
    assert len(cases) == 439
    assert misses == {}


def test_blank_nodes_and_the_hash_seed_change_no_byte(tmp_path):
    (tmp_path / "a.ttl").write_text(
        "@prefix : <x:> . @prefix s: <http://www.w3.org/2000/01/rdf-schema#> .\n"
        ":a :r :b, :c, _:n ; a :T, :U . _:n :r :a . :c :s :d ; :year '007'^^:int .\n"
        ":r s:domain [ <http://www.w3.org/2002/07/owl#unionOf> (:T :U :V) ] ; s:range :T, :U ."
    )
    (tmp_path / "params.yaml").write_text(
        "{datasets: [m], models: [transe], sources: {m: {triples: a.ttl}}}"
    )
    program = "from transkg.stages import configure, extract; configure.run(); extract.run('m')"
    outputs = []
    for seed in "12":
        seeded = os.environ | {"PYTHONHASHSEED": seed}
        subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=seeded, check=True)
        outputs.append({path: path.read_bytes() for path in tmp_path.glob("data/m/extract/*")})
    assert outputs[0] == outputs[1]
    skipped = json.loads(outputs[0][tmp_path / "data/m/extract/notes.json"])["skipped"]
    assert (skipped["blank_nodes"], skipped["literals"]) == (2, 1)


def ready(folder, **tables):
    for name, text in tables.items():
        (folder / f"{name}.tsv").write_bytes(text)
    return read_dataset("mine", SourceSettings(splits=str(folder)), folder)[0]


def test_crlf_in_one_table_and_lf_in_another_name_the_same_entities(tmp_path):
    graph = ready(tmp_path, train=b"a\tr\tb\r\n", valid=b"a\tr\ta\r", test=b"b\tr\ta\n")
    assert graph.entities == ["a", "b"]


@pytest.mark.parametrize(
    ("others", "message"),
    [
        ({}, "has no valid table"),
        ({"valid": b"", "test": b"b\tr\ta\n"}, "valid table holds no triple"),
    ],
)
def test_a_missing_or_empty_valid_is_refused_before_training(tmp_path, others, message):
    with pytest.raises(InputError, match=message):
        ready(tmp_path, train=b"a\tr\tb\n", **others)
