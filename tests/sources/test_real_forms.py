"""The forms in which people hold their graphs. Each gives the same graph, or says what to set."""

import bz2
import gzip
import lzma
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import transkg
from helpers import labelled, read, town_triples
from transkg.errors import InputError
from transkg.settings.data import SourceSettings
from transkg.sources.dataset import read_dataset

DRUGS, GENES = [f"drüg{n}" for n in range(10)], [f"gene{n}" for n in range(10)]
TRIPLES = sorted(
    (drug, relation, GENES[(n + step) % 10])
    for n, drug in enumerate(DRUGS)
    for step, relation in enumerate(["binds", "binds", "blocks", "raises"])
)
FRAME = pd.DataFrame(TRIPLES, columns=["head", "relation", "tail"])
EX, RDFS = "http://example.org/", "http://www.w3.org/2000/01/rdf-schema#"


def table(header, row, gap="\t", triples=TRIPLES):
    lines = [header.split()] if header else []
    lines += [row.format(h=h, r=r, t=t, n=n).split(" ") for n, (h, r, t) in enumerate(triples)]
    return "".join(gap.join(cells) + "\n" for cells in lines)


def source(tmp_path, name, content, **keys):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read(triples=[tmp_path / name], **keys)


FALSE_ROW = [("drüg0", "binds", "gene7")]
PLAIN = {
    "hetionet.sif.gz": gzip.compress(table("source metaedge target", "{h} {r} {t}").encode()),
    "kgx.tsv": table("id predicate negated subject object", "u{n} {r}  {h} {t}")
    + table("", "u {r} True {h} {t}", triples=FALSE_ROW),
    "is-true.csv": table("head relation tail is_true", "{h} {r} {t} 1", ",")
    + table("", "{h} {r} {t} 0", ",", FALSE_ROW),
    "qualifier.tsv": table("subject qualifier predicate object", "{h}  {r} {t}")
    + table("", "{h} NOT {r} {t}", triples=FALSE_ROW),
    "neo4j.csv": table(":START_ID(Drug) :END_ID(Gene) :TYPE", "{h} {t} {r}", ","),
    "apoc.csv": "_id,_labels,name,_start,_end,_type\ndrüg0,:Drug,Alvorin,,,\n"
    + table("", "   {h} {t} {r}", ","),
    "weights.tsv": table("", "{h} {r} {t} 0.{n}"),
    "dates.tsv": table("", "{h} {r} {t} 20{n:02}-01-10"),
    "openke.csv": table("e1 e2 rel", "{h} {t} {r}", ","),
}


@pytest.mark.parametrize("name", PLAIN)
def test_a_plain_file_needs_no_setting(tmp_path, name):
    assert sorted(labelled(source(tmp_path, name, PLAIN[name])[0])) == TRIPLES


@pytest.mark.parametrize(
    "content",
    [
        table("relation x_index x_name y_index y_name", "{r} {n} {h} {n} {t}"),
        table("", "{h} {t} {r}"),
        table("", "{r} {h} {t}"),
        table("Wer Was Wen", "{h} {r} {t}"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_columns_that_settle_it(tmp_path, content):
    with pytest.raises(InputError) as refusal:
        source(tmp_path, "a.tsv", content)
    setting = yaml.safe_load(re.search("`(columns: .*?)`", str(refusal.value))[1])
    assert sorted(labelled(source(tmp_path, "a.tsv", content, **setting)[0])) == TRIPLES


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_and_then_read(tmp_path, encoding):
    content = table("head relation tail", "{h} {r} {t}").replace("\n", "\r\n").encode(encoding)
    with pytest.raises(InputError, match=encoding):
        source(tmp_path, "a.txt", content)
    assert sorted(labelled(source(tmp_path, "a.txt", content, encoding=encoding)[0])) == TRIPLES


def test_an_unused_column_is_named_once(tmp_path, capsys):
    for name in "ab":
        FRAME.assign(weight=0.5).to_csv(tmp_path / f"{name}.csv", index=False)
    _, notes = read(triples=[tmp_path / "a.csv", tmp_path / "b.csv"])
    assert notes.notices == ["a.csv: the column 'weight' is not used."]
    assert capsys.readouterr().err.count("weight") == 1


def test_an_edge_list_has_one_relation(tmp_path):
    graph, _ = source(tmp_path, "a.txt", "# Directed graph\n" + table("", "{h} {t}"))
    assert (len(graph.splits["all"]), len(graph.entities), len(graph.relations)) == (40, 20, 1)


def test_ids_numbered_within_each_type_stay_apart(tmp_path):
    rows = [(h[-1], r, t[-1]) for h, r, t in TRIPLES]
    content = table("head_type head relation tail_type tail", "drüg {h} {r} gene {t}", ",", rows)
    graph, _ = source(tmp_path, "a.csv", content)
    assert sorted(tuple(x.replace(":", "") for x in row) for row in labelled(graph)) == TRIPLES
    assert graph.types[1:] == ["drüg", "gene"]


@pytest.mark.parametrize("key", ["nodes", "types"])
def test_a_node_table_gives_names_and_types(tmp_path, key):
    rows = [(x, x.upper(), x[:-1]) for x in DRUGS + GENES] + [("binds", "binds to", "")]
    (tmp_path / "nodes.tsv").write_text(
        "id\tname\tkind\n" + "".join("\t".join(row) + "\n" for row in rows), "utf-8"
    )
    graph, _ = source(tmp_path, "a.csv", FRAME.to_csv(), **{key: [tmp_path / "nodes.tsv"]})
    assert graph.types[1:] == ["drüg", "gene"]
    assert (graph.name("entities", 0), graph.name("relations", 0)) == ("DRÜG0", "binds to")


def test_sparql_results_are_read_as_the_same_n_triples(tmp_path):
    terms = [[f"<{EX}{x}>" for x in triple] for triple in TRIPLES]
    terms += [[f"<{EX}{x}>", f"<{RDFS}label>", f'"{x.title()}"@en'] for x in DRUGS]
    results, _ = source(tmp_path, "a.tsv", table("?s ?p ?o", "{h} {r} {t}", triples=terms))
    same, _ = source(tmp_path, "a.nt", table("", "{h} {r} {t} .", " ", terms))
    assert (labelled(results), results.vocabulary) == (labelled(same), same.vocabulary)
    assert (len(same.entities), same.name("entities", 0)) == (20, "Drüg0")


@pytest.mark.parametrize("suffix", ["nt", "ttl", "n3"])
def test_rdf_gives_english_names_and_wikidatas_types(tmp_path, suffix):
    wd, wdt = "http://www.wikidata.org/entity/", "http://www.wikidata.org/prop/direct/"
    graph, _ = source(
        tmp_path,
        f"a.{suffix}",
        f"""<{wd}Q1> <{wdt}P31> <{wd}Q5> .
<{wd}Q1> <{RDFS}label> "Anne"@de .
<{wd}Q1> <http://www.w3.org/2004/02/skos/core#prefLabel> "Zo\\u00eb"@en .
<{wd}Q1> <{RDFS}comment> "a singer" .
<{wd}P31> <http://schema.org/name> "instance of"@en .
""",
    )
    assert graph.names(graph.splits["all"]) == [["Zoë"], ["instance of"], ["Q5"]]
    assert graph.vocabulary.text("entities", f"{wd}Q1").description == "a singer"
    assert graph.types[1:] == [f"{wd}Q5"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '{"head": {"vars": []}, "results": {"bindings": []}}', "SPARQL"),
        ("a.ttl", f"@prefix : <{EX}> .\n<< :a :r :b >> :certainty 0.9 .\n", "RDF-star"),
        ("a.ttl", f"<{EX}A> <{RDFS}subClassOf> <{EX}B> .\n", "between classes"),
        ("a.owl", "<!DOCTYPE html><html><body>Not found</body></html>", "HTML|web page"),
    ],
)
def test_what_is_not_read_names_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=cause):
        read_dataset("mine", SourceSettings(triples=[str(tmp_path / name)]), tmp_path)


@pytest.mark.parametrize(("suffix", "pack"), [("bz2", bz2.compress), ("xz", lzma.compress)])
def test_no_later_stream_is_lost(tmp_path, suffix, pack):
    first, second = (
        pack(table("", "{h} {r} {t}", triples=x).encode()) for x in (TRIPLES[:9], TRIPLES[9:])
    )
    assert (
        sorted(labelled(source(tmp_path, f"a.tsv.{suffix}", first + bytes(4) + second)[0]))
        == TRIPLES
    )
    for at in (0, len(second) // 2):
        damaged = second[:at] + bytes([second[at] ^ 0xFF]) + second[at + 1 :]
        with pytest.raises(InputError, match="cannot be read"):
            source(tmp_path, f"a.tsv.{suffix}", first + damaged)


NUMBERS = pd.DataFrame({"head": range(20), "relation": 0, "tail": np.arange(1, 21) % 20})


@pytest.mark.parametrize(
    "given",
    [
        NUMBERS.to_numpy(),
        list(NUMBERS.itertuples(index=False)),
        NUMBERS.set_axis(["subject", "predicate", "object"], axis=1),
        NUMBERS.set_axis(range(3), axis=1),
        NUMBERS.astype({"tail": float}),
        pd.concat([NUMBERS.assign(Label="true"), NUMBERS.assign(tail=99, Label="false")]),
        pd.concat([NUMBERS.assign(y=1.0), NUMBERS.assign(tail=99, y=-1.0)]),
        pd.concat([NUMBERS.assign(negated=None), NUMBERS.assign(tail=99, negated=True)]),
    ],
)
def test_python_takes_what_the_pipeline_takes(tmp_path, given):
    pd.DataFrame(given).to_csv(
        tmp_path / "a.csv", index=False, header=hasattr(given, "columns") and 0 not in given
    )
    for triples in (given, tmp_path / "a.csv"):
        model = transkg.fit(triples, "popularity")
        assert model.entities == sorted(map(str, range(20)))
        assert model.assess(NUMBERS.to_numpy()).known.all()


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"triples": FRAME.assign(tail="")}, "row 0: the tail is empty"),
        ({"triples": [*TRIPLES, ("gene1 ", "binds", "gene2")]}, "row 40: .* differ only by spaces"),
        ({"triples": FRAME, "valid": FRAME[:9]}, "9 of the 9 triples of valid are in train"),
        ({"triples": FRAME[["head", "tail", "relation"]].to_numpy()}, "more like entities"),
        (
            {"triples": FRAME, "nodes": pd.DataFrame({"id": ["x"], "name": ["y"]})},
            "none of its ids",
        ),
    ],
)
def test_python_refuses_what_the_pipeline_refuses(tables, message):
    with pytest.raises(InputError, match=message):
        transkg.fit(**tables)


def test_python_reports_the_types_that_match_nothing(capsys):
    transkg.fit(
        FRAME, "popularity", relation_types=[("Binds", "A", "B")], entity_types=[("x", "A")]
    )
    said = capsys.readouterr().err
    assert "1 types of entities that are in no" in said
    assert "1 domains and ranges of relations that are in no" in said


@pytest.mark.parametrize("output", ["nt", "tsv"])
def test_our_answers_can_join_the_table_that_they_came_from(run_command, tmp_path, output):
    odd = [(x, "knows", "person0-0") for x in ("-5 degrees", "+44 20", "@home", "dbr:Oslo", "#1")]
    pd.DataFrame(town_triples() + odd).to_parquet("facts.parquet")
    transkg.fit("facts.parquet", "popularity").save("model")
    answers = run_command("score", "model", "facts.parquet", "--format", output)
    Path(f"answers.{output}").write_text(answers)
    graph, _ = read(triples=["facts.parquet", f"answers.{output}"])
    assert sorted(labelled(graph)) == sorted(town_triples() + odd)
