"""Labels that look like numbers, missing values or formulas stay text in every output."""

import json

import numpy as np
import pandas as pd
from typer.testing import CliRunner

import transkg
from helpers import (
    labelled,
    read,
)
from transkg.cli import app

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
