"""Going on training with more, fewer or the same triples."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import transkg
from helpers import VARIANTS, describe, labelled, town_triples, towns
from transkg.api.trained import TrainedModel
from transkg.settings.resolve import run_settings
from transkg.training.fit import fit

COLUMNS = ["head", "relation", "tail"]
VOTES = [(h, "votesIn", t) for h, r, t in town_triples() if r == "livesIn"]
NEWCOMER = [("Ann", "knows", f"person5-{n}") for n in range(4)]


@cache
def model(name="transet_plus"):
    return TrainedModel(fit(towns(), run_settings({"model": name, "dim": 16})))


@pytest.mark.parametrize("values", [*VARIANTS, {"model": "popularity"}], ids=describe)
def test_every_model_keeps_what_it_knew_as_it_grows(values, monkeypatch, tmp_path):
    monkeypatch.setattr("transkg.training.update.LR", 0)
    monkeypatch.setattr("transkg.training.step.TrainStep.constrain", lambda _: None)
    old = TrainedModel(
        fit(towns(), run_settings({"dim": 6, "epochs": 2, "evidence": False} | values))
    )
    old.update(VOTES + NEWCOMER).save(tmp_path)
    new, before = transkg.load(tmp_path), old.scorer.model
    assert (new.relations[-1], new.entities[-1]) == ("votesIn", "Ann")
    assert new.assess(VOTES + NEWCOMER).probability.between(0, 1).all()
    for side in (0, 1) if values["model"] not in ("popularity", "krear") else ():  # which count
        triples = before.ids(towns().known)
        torch.testing.assert_close(
            new.scorer.model.distances(triples, side), before.distances(triples, side)
        )


@pytest.mark.parametrize("name", ["transe", "transet_plus"])
def test_a_new_relation_and_a_new_entity_are_learnt(name):
    before = model(name).embeddings()
    new = model(name).update(VOTES[10:] + NEWCOMER)
    assert new.evaluate(VOTES[:10], typed=True)["filtered"]["mrr"] > 0.7
    assert new.predict("Ann", "livesIn", k=1)["tail"][0] == "town5"
    pd.testing.assert_frame_equal(model(name).embeddings(), before)


def test_with_no_change_it_trains_on_the_held_out_triples():
    test, final = labelled(towns(), "test"), model("transe").update()
    assert final.score(test).mean() > model("transe").score(test).mean()
    assert final.discover(5).probability.between(0, 1).all()
    assert final.metrics == {}
    with pytest.raises(transkg.InputError, match="was trained on"):
        final.evaluate(test)


def test_the_whole_file_gives_what_its_new_rows_give():
    whole, rows = (model().update(each) for each in (town_triples() + NEWCOMER, NEWCOMER))
    np.testing.assert_array_equal(whole.embeddings(), rows.embeddings())


def test_a_removed_triple_is_not_offered_again_until_it_is_added(run_command):
    gone = ("person0-1", "livesIn", "town0")
    model().save("model")
    Path("gone.tsv").write_text("\t".join(gone) + "\nnobody\tlivesIn\ttown0\n")
    said = run_command("update", "model", "--remove", "gone.tsv", "--out", "new")
    assert f"{len(towns().known) - 1} triples in place of {len(towns().known)}" in said
    assert "already exists" in run_command("update", "model", "--out", "new", status=2)
    new = transkg.load("new")
    assert not new.assess([gone]).known[0]
    assert "town0" not in set(new.predict(*gone[:2], k=100)["tail"])
    assert gone not in set(map(tuple, new.discover()[COLUMNS].values))
    assert new.update([gone]).predict(*gone[:2], known="none")["tail"][0] == "town0"


def test_a_row_that_the_new_file_calls_false_is_removed():
    rows = pd.DataFrame(town_triples(), columns=COLUMNS).assign(label=lambda x: x.index != 5)
    assert model("transe").update(rows).assess(rows).known.equals(rows.label)


def test_a_near_miss_of_a_relation_is_refused_unless_exact():
    rows = [("person0-1", "livesin", "town1")]
    with pytest.raises(transkg.InputError, match="If it is a new relation, give --exact"):
        model("transe").update(rows)
    assert model("transe").update(rows, exact=True).relations[-1] == "livesin"
