"""Answers from a trained model, in Python and through the commands."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rdflib
import torch

import transkg
from helpers import town_triples
from transkg.settings.resolve import MODELS

COLUMNS = ["head", "relation", "tail"]
MISSING = [("person1-3", "livesIn", "town1"), ("firm2-0", "seat", "town2")]
WRONG = [("person3-3", "livesIn", "town6"), ("person4-4", "worksFor", "town5")]
TRIPLES = pd.DataFrame(sorted({*town_triples(), *WRONG} - {*MISSING}), columns=COLUMNS)
NEWCOMER = pd.DataFrame([("Ann Lee", "knows", f"person5-{n}") for n in range(4)], columns=COLUMNS)


def fit(name, **settings):
    kinds = sorted({(label, label.rstrip("-0123456789")) for label in TRIPLES["head"]})
    valid = TRIPLES[TRIPLES.index % 7 == 0].merge(pd.DataFrame(town_triples(), columns=COLUMNS))
    return transkg.fit(
        pd.concat([TRIPLES, valid]).drop_duplicates(keep=False),
        name,
        valid=valid,
        entity_types=pd.DataFrame(kinds, columns=["entity", "type"]),
        relation_types=pd.DataFrame(
            [("worksFor", "person", "firm")], columns=["relation", "domain", "range"]
        ),
        **{"dim": 16} | settings,
    )


@cache
def model():
    return fit("transet_plus")


def triples(frame):
    return list(map(tuple, frame[COLUMNS].to_numpy()))


@pytest.fixture
def command(run_command):
    model().save("model")
    return lambda name, *arguments, status=0: run_command(name, "model", *arguments, status=status)


@pytest.mark.parametrize("name", MODELS)
def test_every_model_answers_with_its_scores_and_extends_without_moving(name):
    trained = fit(name, epochs=3)
    everyone = pd.DataFrame({"head": trained.entities, "relation": "knows", "tail": "person0-0"})
    everyone["score"] = trained.score(everyone, side="head")
    found = trained.predict(relation="knows", tail="person0-0", k=5, known="train")
    np.testing.assert_allclose(
        found.score, everyone.set_index("head").score[found["head"]], 1e-4, 1e-5
    )
    assert found.probability.between(0, 1).all()
    assert found.probability.is_monotonic_decreasing
    assert len(trained.predict("person0-0", tail="town1", k=3)) == 3
    assert {*triples(trained.audit())} <= {*triples(TRIPLES)}
    assert trained.explain(*triples(found)[0], known="train").probability[0] == pytest.approx(
        found.probability[0], 1e-3
    )
    assert len({*triples(trained.discover(5))} - {*triples(TRIPLES)}) == 5

    before = {table: values.clone() for table, values in trained.scorer.model.weights.items()}
    grown = trained.extend(NEWCOMER)
    for table, values in before.items():
        assert torch.equal(trained.scorer.model.weights[table], values)
        assert torch.equal(
            grown.scorer.model.weights[table].flatten()[: values.numel()], values.flatten()
        )
    assert np.isfinite(grown.score(NEWCOMER)).all()


def test_a_missing_triple_is_predicted_from_each_part_with_stated_triples_as_support():
    head, relation, tail = MISSING[0]
    for asked in ((head, relation, None), (None, relation, tail), (head, None, tail)):
        best = model().predict(*asked).iloc[0]
        assert tuple(best[COLUMNS]) == MISSING[0]
        assert {*best.support} <= {*triples(TRIPLES)}
        assert head in best.support[0]
        assert tail in best.support[-1]


def test_known_triples_are_left_out_unless_asked_for():
    assert "town0" not in model().predict("person0-1", "livesIn", k=1000)["tail"].tolist()
    best = model().predict("person0-1", "livesIn", known="none").iloc[0]
    assert (best["tail"], best["known"]) == ("town0", True)


def test_discover_finds_what_is_missing_and_nothing_absurd():
    found = model().discover(k=60, per_relation=12)
    assert {*MISSING} <= {*triples(found[:15])}
    assert found.probability.is_monotonic_decreasing
    assert found.relation.value_counts().max() == 12
    assert (found["head"] != found["tail"]).all()
    homes = pd.concat([TRIPLES.drop_duplicates(["head", "relation"]), found]).query(
        "relation == 'livesIn'"
    )
    assert homes["head"].is_unique


def test_audit_names_the_wrong_triples_and_why():
    found = model().audit(5)
    reasons = dict(zip(triples(found), found.reason, strict=True))
    assert "rival value: town3" in reasons[WRONG[0]]
    assert found.suggested[triples(found).index(WRONG[0])] == "town3"
    assert "type clash: the tail is no firm" in reasons[WRONG[1]]


def test_similar_entities_are_neighbours_and_keep_to_a_type():
    assert model().similar("person2-2", 5)["entity"].str.startswith("person2-").all()
    firms = fit("transet").similar("person2-2", 2, type="FIRM")
    assert sorted(firms["entity"]) == ["firm2-0", "firm2-1"]


@pytest.mark.parametrize("name", ["transe", "complex"])
def test_a_new_entitys_vector_tells_what_its_triples_imply(name):
    grown = fit(name).extend(NEWCOMER)
    assert grown.predict("ann lee", "livesIn")["tail"][:3].tolist().count("town5") == 1
    homes = pd.DataFrame(
        {"head": "Ann Lee", "relation": "livesIn", "tail": [f"town{n}" for n in range(8)]}
    )
    assert grown.score(homes, "tail").argmax() == 5


def test_the_formats_hold_the_same_answers(command):
    query = "predict", "--head", "PERSON1-3", "--relation", "livesin", "-k", "3"
    listed = json.loads(command(*query, "--format", "json"))
    assert tuple(listed[0][key] for key in COLUMNS) == MISSING[0]
    header, *rows = (line.split("\t") for line in command(*query).splitlines())
    assert header == list(listed[0]) == [*COLUMNS, "score", "probability", "support"]
    assert [float(row[4]) for row in rows] == pytest.approx(
        [each["probability"] for each in listed], abs=1e-5
    )
    assert command(*query, "--format", "table").splitlines()[1].split()[:3] == list(MISSING[0])
    assert (
        len(
            rdflib.Graph().parse(data=command("discover", "-k", "7", "--format", "nt"), format="nt")
        )
        == 7
    )
    assert len(command("audit", "-k", "2", "--format", "table").splitlines()) == 3
    assert list(json.loads(command("similar", "town0", "--format", "json"))[0]) == [
        "entity",
        "similarity",
    ]


def test_score_keeps_the_rows_and_names_the_line_of_a_fault(command):
    rows = [MISSING[0], ("person0-1", "livesIn", "town0"), MISSING[0]]
    Path("facts.csv").write_text("".join(",".join(row) + "\r\n" for row in [COLUMNS, *rows]))
    scored = pd.DataFrame(json.loads(command("score", "facts.csv", "--format", "json")))
    assert (triples(scored), scored.known.tolist()) == (rows, [False, True, False])
    hidden = pd.DataFrame(
        json.loads(command("score", "facts.csv", "--format", "json", "--known", "train"))
    )
    np.testing.assert_allclose(hidden.score, model().score(scored), atol=1e-5)
    assert scored.probability[0] == pytest.approx(
        model().predict(*MISSING[0][:2]).probability[0], abs=1e-5
    )
    Path("facts.csv").write_text("head,relation,tail\ntown0,mayor,town1\ntown0,mayor,twon1\n")
    assert "facts.csv:3: the model has no entity 'twon1'" in command("score", "facts.csv", status=2)


def test_extend_writes_a_new_folder_whose_odd_labels_survive_every_export(command):
    label = 'Ann "<Lee>" 5%'
    NEWCOMER.assign(head=label).to_parquet("new.parquet")
    assert "already exists" in command("extend", "new.parquet", "--out", "model", status=2)
    command("extend", "new.parquet", "--out", "grown")
    Path("model").rename("old")
    Path("grown").rename("model")
    answers = command("predict", "--head", label, "--relation", "livesIn", "--format", "nt")
    assert len(rdflib.Graph().parse(data=answers, format="nt")) == 10
    Path("answers.nt").write_text(answers)
    assert command("score", "answers.nt").count(f"{label}\tlivesIn") == 10

    vectors = transkg.load("model").embeddings()
    for suffix in ("parquet", "tsv", "npz", "txt"):
        command("export", f"out/vectors.{suffix}")
    arrays, tsv = np.load("out/vectors.npz"), pd.read_csv("out/vectors.tsv", sep="\t", quoting=3)
    for table in (
        pd.read_parquet("out/vectors.parquet").set_index("entity"),
        tsv.set_index("entity"),
        pd.DataFrame(arrays["vectors"], arrays["labels"]),
    ):
        assert list(table.index) == list(vectors.index)
        np.testing.assert_array_equal(table.to_numpy(np.float32), vectors)
    sizes, *lines = Path("out/vectors.txt").read_text().splitlines()
    assert (sizes, {len(line.split(" ")) for line in lines}) == (f"{len(vectors)} 16", {17})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["predict", "--head", "town0"], "give two of"),
        (["predict", "--head", "twon0", "--relation", "mayor"], "Did you mean 'town0'"),
        (["similar", "town0", "--type", "planet"], "no type 'planet'"),
        (["similar", "town0", "--format", "nt"], "is for triples"),
        (["export", "vectors.xls"], "name it .parquet"),
        (["score", "gone.tsv"], "gone.tsv"),
    ],
)
def test_bad_input_exits_2_with_a_message(command, arguments, message):
    assert message in command(*arguments, status=2)


@pytest.mark.parametrize("suffix", ["parquet", "tsv", "npz", "txt"])
def test_export_replaces_an_earlier_export_and_nothing_else(command, suffix):
    for _ in range(2):
        command("export", f"vectors.{suffix}")
    Path(f"facts.{suffix}").write_text("a\tr\tb\n")
    assert "other than vectors" in command("export", f"facts.{suffix}", status=2)
    assert Path(f"facts.{suffix}").read_text() == "a\tr\tb\n"


def test_saving_replaces_an_earlier_model_and_nothing_else(tmp_path):
    for _ in range(2):
        model().save(tmp_path / "model")
    (tmp_path / "labels.json").write_text("mine")
    with pytest.raises(transkg.InputError, match=r"labels\.json exists"):
        model().save(tmp_path)
    assert (tmp_path / "labels.json").read_text() == "mine"


def test_changing_the_list_of_entities_changes_no_answer():
    before = model().predict("person1-3", "livesIn")
    model().entities.reverse()
    model().relations.reverse()
    pd.testing.assert_frame_equal(model().predict("person1-3", "livesIn"), before)


def test_one_long_label_widens_no_other_row(run_command):
    transkg.fit([*town_triples(), ("x" * 10_000, "knows", "person0-0")], "popularity").save("model")
    table = run_command(
        "predict", "model", "--relation", "seat", "--tail", "town0", "-k", 999, "--format", "table"
    )
    assert sorted(map(len, table.splitlines()))[-2] < 120


def test_without_valid_triples_there_are_answers_but_no_probabilities():
    sparse = transkg.fit(TRIPLES[::300], "transe", epochs=2)
    assert sparse.predict(sparse.entities[0], sparse.relations[0]).probability.isna().sum() > 1
    with pytest.raises(transkg.InputError, match="valid"):
        sparse.discover()
