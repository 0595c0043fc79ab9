"""Faults that users of other tools have met, where no other test has the very case."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import transkg
from helpers import CPU, graph_of, labelled, read, untrained
from transkg.cli import app
from transkg.errors import InputError
from transkg.evaluation.metrics import evaluate
from transkg.evaluation.ranking import rank
from transkg.graph.split import split
from transkg.models.index import FactIndex
from transkg.settings.data import SourceSettings, SplitSettings
from transkg.sources.dataset import read_dataset
from transkg.training.descent import RECIPES
from transkg.training.pairs import negatives

LOOKALIKES = ["nan", "NA", "null", "None", "007", "7", "-1", "1e3", "true"]
FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", '"=1"', "'=1+1", "- 1"]


def command(*words):
    done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    return done.stdout


def model_of(labels, folder):
    rows = "".join(f"{label}\tr\t{labels[n - 1]}\n" for n, label in enumerate(labels))
    (folder / "facts.tsv").write_text(rows)
    frame = pd.DataFrame(labelled(read(triples=[folder / "facts.tsv"])[0]))
    transkg.fit(frame.set_axis(["head", "relation", "tail"], axis=1), dim=2, epochs=1).save(
        folder / "m"
    )
    return folder / "m"


def first_column(text):
    return [line.split("\t")[0] for line in text.splitlines()[1:]]


def test_labels_that_look_like_values_are_unchanged_in_every_output(tmp_path):
    model, triples = model_of(LOOKALIKES, tmp_path), tmp_path / "facts.tsv"
    for suffix in ("tsv", "npz", "parquet", "txt"):
        command("export", model, tmp_path / f"v.{suffix}")
    for found in (
        first_column(command("score", model, triples)),
        [row["head"] for row in json.loads(command("score", model, triples, "--format", "json"))],
        first_column((tmp_path / "v.tsv").read_text()),
        first_column((tmp_path / "v.txt").read_text().replace(" ", "\t")),
        np.load(tmp_path / "v.npz")["labels"],
        pd.read_parquet(tmp_path / "v.parquet").entity,
    ):
        assert sorted(found) == sorted(LOOKALIKES)


def test_labels_that_look_like_formulas_are_text_in_tsv_and_exact_in_json(tmp_path):
    model, triples = model_of(FORMULAS, tmp_path), tmp_path / "facts.tsv"
    command("export", model, tmp_path / "v.tsv")
    for text in (command("score", model, triples), (tmp_path / "v.tsv").read_text()):
        assert sorted(first_column(text)) == sorted(f"'{label}" for label in FORMULAS)
    exact = json.loads(command("score", model, triples, "--format", "json"))
    assert [row["head"] for row in exact] == FORMULAS
    assert transkg.load(model).predict("'+A1", "r")["head"][0] == "+A1"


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


def test_an_entity_that_train_lacks_is_ranked_and_counted():
    graph = split(graph_of(train=["a r b"], valid=["b r a"], test=["a r z"]), SplitSettings())
    assert evaluate(untrained(graph, model="transe"), [10]).metrics["test_facts"] == {
        "all": 1,
        "unseen": 1,
    }


def test_the_only_negative_that_counts_is_the_one_that_is_no_triple():
    model = untrained(graph := graph_of(train=["a r b", "a r c"]), model="transe")
    recipe, used = RECIPES["margin"](model), set()
    for batch in (batch for epoch in range(30) for batch in recipe.batches(epoch)):
        used |= set(negatives(batch)[2][recipe.usable(batch) & ~batch[4]].tolist())
    assert used == {graph.entities.index("a")}


def test_ranking_512_queries_among_100_000_entities_never_holds_more_than_a_tile():
    graph = graph_of(train=[f"a{n} r b{n}" for n in range(50_000)])
    model, sizes = untrained(graph, model="transe", dim=200), []
    match = model.match
    model.match = lambda *given: sizes.append((found := match(*given)).nbytes) or found
    rank(model, model.triples("train")[:256], FactIndex(graph, graph.train, CPU))
    assert sum(sizes) == 4 * 512 * 100_000
    assert max(sizes) < 2**25
