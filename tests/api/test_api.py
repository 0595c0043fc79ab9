import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import transkg
from helpers import town_triples

FRAME = pd.DataFrame(town_triples(), columns=["head", "relation", "tail"])


@pytest.fixture(scope="module")
def model():
    return transkg.fit(FRAME, model="transrft", dim=16, epochs=60)


def test_true_triples_score_higher(model):
    homes = FRAME[FRAME.relation == "livesIn"]
    elsewhere = homes.assign(tail=np.roll(homes["tail"], 14))
    assert (model.score(homes) > model.score(elsewhere)).mean() > 0.95
    assert model.score(FRAME[:0]).shape == (0,)


def test_a_saved_model_loads_whole_and_holds_no_pickle(model, tmp_path):
    model.save(tmp_path)
    loaded = transkg.load(tmp_path)
    np.testing.assert_array_equal(loaded.score(FRAME), model.score(FRAME))
    pd.testing.assert_frame_equal(loaded.embeddings(), model.embeddings())
    assert (
        list(loaded.embeddings().index)
        == loaded.entities
        == sorted({*FRAME["head"], *FRAME["tail"]})
    )
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors", ".csv"}


def test_the_default_score_is_the_mean_of_the_two_sides():
    counting = transkg.fit(FRAME, model="popularity")
    triple = pd.DataFrame({"head": ["person0-0"], "relation": ["livesIn"], "tail": ["town0"]})
    assert [counting.score(triple, side)[0] for side in ("head", "tail", None)] == [1, 14, 7.5]


def test_fit_takes_types_and_a_valid_set():
    types = pd.DataFrame([("livesIn", None, "Town")], columns=["relation", "domain", "range"])
    members = pd.DataFrame([("town0", "Town")], columns=["entity", "type"])
    fitted = transkg.fit(
        FRAME[10:], valid=FRAME[:10], relation_types=types, entity_types=members, epochs=2, rho=0.9
    )
    assert len(fitted.scorer.model.weights["kernel"]) == 2
    assert len(fitted.scorer.graph.splits["valid"]) == 10
    assert fitted.settings["rho"] == 0.9


def test_fit_on_three_triples():
    assert len(transkg.fit(FRAME[::300], model="transrft", epochs=2).embeddings()) == 8


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.score(FRAME.assign(tail="twon0")), "no entity 'twon0'. Did you mean 'town0'"),
        (lambda m: m.score(FRAME.assign(relation="?")), "no relation"),
        (lambda m: m.score(FRAME.assign(head=None)), "row 0: the head is empty"),
        (lambda m: m.score(FRAME[["head"]]), "no column is named `tail`"),
        (lambda m: m.score(FRAME, side="left"), "side must be"),
        (lambda _: transkg.fit(FRAME, dims=3), "Did you mean dim"),
        (lambda _: transkg.fit(FRAME, model="transx"), "unknown model"),
        (lambda _: transkg.fit(FRAME[:0]), "holds no triple"),
        (lambda _: transkg.fit(FRAME.assign(label=-1)), "labelled false"),
        (lambda _: transkg.fit(FRAME, relation_types={}), "expected a DataFrame"),
        (lambda _: transkg.load("nowhere", device="gpu"), "device must be auto"),
        (lambda _: transkg.load("nowhere"), "nowhere: cannot be loaded"),
    ],
)
def test_bad_input_is_named(model, call, message):
    with pytest.raises(transkg.InputError, match=message):
        call(model)


@pytest.mark.parametrize(
    ("modules", "absent"),
    [
        (["cli", "stages.configure", "stages.extract", "stages.split", "stages.report"], ["torch"]),
        (["stages.train", "stages.evaluate", "api.fit"], ["dvc", "rdflib"]),
    ],
)
def test_heavy_libraries_are_imported_only_where_needed(modules, absent):
    imports = ", ".join(f"transkg.{module}" for module in modules)
    check = f"import sys, {imports}; assert not sys.modules.keys() & {absent}"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_fit_names_the_settings_that_its_run_does_not_read(capsys):
    transkg.fit(FRAME, "transe", epochs=1, features=["priors"], rho=0.5)
    assert "does not read features, rho" in capsys.readouterr().err
