"""Past each limit in docs/reliability.md comes a clear refusal, within a cap on memory and work."""

import bz2
import gzip
import io
import json
import lzma
import os
import resource
import subprocess
import sys
import tarfile
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from helpers import labelled, read
from transkg.errors import InputError
from transkg.settings.params import resolve
from transkg.sources import public
from transkg.sources.builder import GraphBuilder

RDF = 'xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:x="x:"'
SUBCLASS = "<http://www.w3.org/2000/01/rdf-schema#subClassOf>"
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"


def refusal(folder, *stage):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    command = [sys.executable, "-c", "from transkg.cli import main; main()", "stage", *stage]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}  # each further one reserves memory
    done = subprocess.run(
        command, cwd=folder, env=one_thread, preexec_fn=cap, capture_output=True, text=True
    )
    assert (done.returncode, "Traceback" in done.stderr) == (2, False), done.stderr[-2000:]
    return done.stderr


def packed(compress):
    return lambda path: path.write_bytes(compress(b"# a remark\n" * 2**19) * 1000)


def endless_line(path):
    with path.open("wb") as file:
        file.truncate(2**33)


def text(content):
    return lambda path: path.write_text(content())


def laughs(body):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    return f'<!DOCTYPE r [<!ENTITY e0 "ha">{entities}]><r:RDF {RDF}>{body}</r:RDF>'


def same_row_again(path):
    column = pa.DictionaryArray.from_arrays(np.zeros(30_000_000, np.int8), ["a"])
    pq.write_table(pa.table(dict.fromkeys(["head", "relation", "tail"], column)), path, 10**7)


def chain_of_classes():
    links = "".join(f"<x:c{n}> {SUBCLASS} <x:c{n + 1}> .\n" for n in range(30_000))
    return f"{links}<x:a> {TYPE} <x:c0> .\n<x:a> <x:r> <x:b> ."


HOSTILE = {
    "a.tsv.gz": (packed(gzip.compress), "expands to over 250 times"),
    "a.nt.bz2": (packed(bz2.compress), "expands to over 250 times"),
    "a.jsonld.xz": (packed(lzma.compress), "expands to over 250 times"),
    "a.parquet": (same_row_again, "expands to over 250 times"),
    "line.nt": (endless_line, "line of over 64 MiB"),
    "line.csv": (endless_line, "line of over 64 MiB"),
    "wide.tsv": (text(lambda: "a\t" * 10**6), "over 100,000 cells"),
    "text.rdf": (text(lambda: laughs("<x:A><x:r>&e9;</x:r></x:A>")), "entities expand"),
    "attribute.rdf": (text(lambda: laughs('<x:A r:about="&e9;"/>')), "amplification"),
    "deep.rdf": (text(lambda: f"<r:RDF {RDF}>" + "<x:A><x:r>" * 10**5), "10,000 levels"),
    "deep.ttl": (text(lambda: "@prefix : <x:> . :a :r " + "[ :r " * 10**5), "nests too deeply"),
    "deep.jsonld": (text(lambda: "[" * 10**6), "nests too deeply"),
    "prefix.ttl": (
        text(
            lambda: (
                f"@prefix : <x:{'a' * 10**5}> ." + "".join(f":{n} :r :b ." for n in range(10**4))
            )
        ),
        "expands to over 250 times",
    ),
    "classes.nt": (text(chain_of_classes), "over 2,000 superclasses"),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_an_input_past_a_limit_is_refused(tmp_path, name):
    write, message = HOSTILE[name]
    write(tmp_path / name)
    (tmp_path / "data/settings/mine").mkdir(parents=True)
    (tmp_path / "data/settings/mine/extract.json").write_text(
        json.dumps({"source": {"triples": [name]}})
    )
    assert message in refusal(tmp_path, "extract", "mine")
    assert not list((tmp_path / "data/mine").iterdir())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
            "1 MiB",
        ),
        ("rho: &a [*a]", "1 MiB"),
        ("rho: " + "[" * 10**5, "30 levels"),
        ("# " * 2**20, "1 MiB"),
    ],
    ids=["aliases", "a loop", "nesting", "size"],
)
def test_yaml_past_a_limit_is_refused(tmp_path, content, message):
    (tmp_path / "params.yaml").write_text(content)
    assert message in refusal(tmp_path, "configure")


def test_what_is_large_but_ordinary_is_read(tmp_path):
    (tmp_path / "a.ttl").write_text(
        "@prefix : <x:> . :a :r :b, " + "[ :r " * 100 + ":c" + "]" * 100 + "."
    )
    (tmp_path / "b.rdf").write_text(
        f'<!DOCTYPE r [<!ENTITY x "x:{"n" * 100}">]><r:RDF {RDF}>'
        + '<r:Description r:about="&x;a"><x:r r:resource="&x;b"/></r:Description>' * 1000
        + "</r:RDF>"
    )
    (tmp_path / "types.tsv").write_text(
        "x:b\tT\n" * 20_000 + "\t".join(["x:a", *map(str, range(20_000))])
    )
    graph, _ = read(
        triples=[tmp_path / "a.ttl", tmp_path / "b.rdf"], types=[tmp_path / "types.tsv"]
    )
    assert (len(labelled(graph)), len(graph.entity_types)) == (2, 20_001)


def test_an_external_entity_is_not_read(tmp_path):
    (tmp_path / "secret").write_text(
        f'<r:Description {RDF} r:about="x:s"><x:r r:resource="x:t"/></r:Description>'
    )
    (tmp_path / "a.rdf").write_text(
        f'<!DOCTYPE r [<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">]><r:RDF {RDF}>&e;'
        '<r:Description r:about="x:a"><x:r r:resource="x:b"/></r:Description></r:RDF>'
    )
    assert labelled(read(triples=[tmp_path / "a.rdf"])[0]) == [("x:a", "x:r", "x:b")]


@pytest.mark.parametrize("name", ["wn18", "umls"])
def test_an_archive_writes_nothing_of_its_own_choosing(tmp_path, monkeypatch, name):
    members = [f"{d}{part}.txt" for d in ("", "wn18/") for part in ("train", "valid", "test")]
    members += [f"../../../../../../../..{tmp_path}/up", f"{tmp_path}/absolute"]
    with (
        zipfile.ZipFile(tmp_path / "wn18.zip", "w") as zip_,
        tarfile.open(tmp_path / "umls.tar.gz", "w:gz") as tar,
    ):
        for member in members:
            zip_.writestr(member, "a\tr\tb\n")
            (info := tarfile.TarInfo(member)).size = 6
            tar.addfile(info, io.BytesIO(b"a\tr\tb\n"))
    monkeypatch.setattr(public, "public_file", lambda file: tmp_path / file.partition("/")[2])
    public.READERS[name](builder := GraphBuilder())
    assert labelled(builder.build(), "test") == [("a", "r", "b")]
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    "name", ["..", "a/b", "/a", "a b", "a;b", "$(a)", "-a", "a\n", "a" * 101, 7]
)
def test_a_name_is_one_plain_word(name):
    for section in (
        {"sources": {name: {"splits": "x"}}},
        {"train": {"models": {name: {"model": "transe"}}}},
    ):
        with pytest.raises(InputError, match="name must be"):
            resolve({"datasets": ["geo"], "models": ["transe"]} | section)


def test_a_stage_called_by_hand_checks_its_names(tmp_path):
    assert "name must be" in refusal(tmp_path, "extract", "../settings/geo")


def test_two_runs_cannot_share_a_stages_name():
    sources, runs = {"a": {"splits": "x"}, "a-b": {"splits": "x"}}, ["c", "b-c"]
    layers = {"models": {run: {"model": "transe"} for run in runs}}
    with pytest.raises(InputError, match="b-c on a and c on a-b would share a stage"):
        resolve({"datasets": list(sources), "models": runs, "sources": sources, "train": layers})
