"""A model folder opens whole in every later release, or is refused by name."""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file, save_file

import transkg
from helpers import town_triples
from transkg.evaluation.ranking import rank
from transkg.store.folder import FILES
from transkg.store.format1 import upgraded_tables

# Each was written, with its scores, by the release in its name. Never make them anew.
FIXTURES = Path(__file__).parents[1] / "fixtures"
RELEASED = sorted(FIXTURES.glob("format_*/*"))
with tarfile.open(FIXTURES / "models_0.3.1.tar.xz") as archive:  # every model, and its variants
    MODELS_0_3_1 = sorted(Path(member.name).name for member in archive if member.isdir())[1:]


@pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: folder.name)
def test_a_released_model_gives_the_scores_that_it_gave_then(folder, tmp_path):
    triples = pd.read_csv(folder / "scores.tsv", sep="\t")
    transkg.load(folder).save(tmp_path)
    for model in (transkg.load(folder), transkg.load(tmp_path)):
        np.testing.assert_allclose(model.score(triples), triples.score, rtol=1e-4, atol=1e-5)
        if "probability" in triples:
            np.testing.assert_allclose(
                model.assess(triples).probability, triples.probability, 1e-2, 1e-6
            )
    for name in FILES[1:]:
        assert (tmp_path / name).read_bytes() == (folder / name).read_bytes()


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    with tarfile.open(FIXTURES / "models_0.3.1.tar.xz") as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("released"), filter="data")
    return folder


@pytest.mark.parametrize("name", MODELS_0_3_1)
def test_every_model_of_0_3_1_gives_its_scores_and_ranks(unpacked, name, tmp_path):
    rows = pd.read_csv(unpacked / name / "scores.tsv", sep="\t")
    triples, model = rows[["head", "relation", "tail"]], transkg.load(unpacked / name)
    for side, column in (("head", "head_score"), ("tail", "tail_score"), (None, "score")):
        np.testing.assert_allclose(model.score(triples, side), rows[column], rtol=1e-4, atol=1e-5)
    assert model.assess(triples).probability.between(0, 1).all()
    graph = model.scorer.graph
    ids = [
        list(map(labels.index, rows[role]))
        for role, labels in zip(
            triples, (graph.entities, graph.relations, graph.entities), strict=True
        )
    ]
    ranks = rank(model.scorer, np.transpose(ids), model.scorer.known).filtered
    np.testing.assert_array_equal(ranks, rows[["head_rank", "tail_rank"]])
    model.save(tmp_path)
    again, first = (load_file(each / "weights.safetensors") for each in (tmp_path, unpacked / name))
    again = {name: table for name, table in again.items() if not name.startswith("calibrator.")}
    torch.testing.assert_close(again, upgraded_tables(first), rtol=0, atol=0)


def test_an_old_folders_probabilities_are_fitted_once_and_the_folder_stays_as_it_is(capsys):
    before = {path: path.read_bytes() for path in RELEASED[1].iterdir()}
    first, second = (transkg.load(RELEASED[1]).assess(RELEASED[1] / "scores.tsv") for _ in range(2))
    pd.testing.assert_frame_equal(first, second)
    assert capsys.readouterr().err.count("fitted now") == 1
    assert before == {path: path.read_bytes() for path in RELEASED[1].iterdir()}


def test_a_folder_records_what_made_it_and_the_columns_of_its_head(tmp_path):
    transkg.fit(town_triples(), "transet_plus", dim=4, epochs=1, device="cpu").save(tmp_path)
    description = json.loads((tmp_path / "model.json").read_text())
    assert description["made_with"]["device"] == "cpu"
    assert torch.__version__.startswith(description["made_with"]["torch"])
    description["feature_columns"].reverse()
    (tmp_path / "model.json").write_text(json.dumps(description))
    with pytest.raises(transkg.InputError, match="is for the feature columns"):
        transkg.load(tmp_path)


@pytest.fixture
def saved(tmp_path):
    transkg.load(RELEASED[-1]).save(tmp_path / "my model")
    return tmp_path / "my model"


def flipped(data):
    return data[:-20] + bytes([data[-20] ^ 1]) + data[-19:]


@pytest.mark.parametrize("name", [*FILES, "model.json"])
@pytest.mark.parametrize(
    "damage", [None, flipped, lambda data: data[: len(data) // 2], lambda _: b""]
)
def test_any_damage_is_refused_by_name(saved, name, damage):
    if damage:
        (saved / name).write_bytes(damage((saved / name).read_bytes()))
    else:
        (saved / name).unlink()
    blamed = "" if (name, damage) == ("model.json", flipped) else name  # in a checksum, maybe
    with pytest.raises(transkg.InputError, match=f"my model: cannot be loaded.*{blamed}"):
        transkg.load(saved)


def test_a_changed_setting_is_damage_too(saved):
    text = (saved / "model.json").read_text()
    (saved / "model.json").write_text(text.replace('"norm": 2', '"norm": 1'))
    with pytest.raises(transkg.InputError, match=r"model\.json: it has changed"):
        transkg.load(saved)


def test_crlf_is_no_damage(saved):
    for path in [*saved.glob("*.json"), saved / "history.csv"]:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert transkg.load(saved).entities == transkg.load(RELEASED[-1]).entities


@pytest.mark.parametrize(
    ("description", "message"),
    [
        ({"format": 3, "settings": {"new": 1}}, "its format is 3; this transkg reads up to 2"),
        ({"format": 1, "settings": {"model": "base"}}, "unknown model 'base'"),
        ({"format": 1, "settings": {"model": "..cli"}}, "model.json"),
        ([], "model.json"),
    ],
)
def test_a_newer_format_or_a_foreign_model_is_refused(saved, description, message):
    (saved / "model.json").write_text(json.dumps(description))
    with pytest.raises(transkg.InputError, match=message):
        transkg.load(saved)


@pytest.mark.parametrize(
    ("change", "message"),
    [(lambda table: table[1:], "other entities"), (lambda table: table / 0, "not finite")],
)
def test_without_checksums_the_tables_are_still_checked(tmp_path, change, message):
    path = shutil.copytree(RELEASED[0], tmp_path / "old") / "weights.safetensors"
    weights = load_file(RELEASED[0] / path.name)
    save_file(weights | {"entity": change(weights["entity"])}, path)
    with pytest.raises(transkg.InputError, match=message):
        transkg.load(path.parent)


def test_a_pickle_in_the_place_of_the_weights_is_never_run(tmp_path):
    path = shutil.copytree(RELEASED[0], tmp_path / "old") / "weights.safetensors"
    path.write_text(f"cos\nmkdir\n(V{tmp_path / 'ran'}\ntR.")
    with pytest.raises(transkg.InputError, match=path.name):
        transkg.load(path.parent)
    assert not (tmp_path / "ran").exists()
