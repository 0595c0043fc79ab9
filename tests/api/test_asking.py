"""Filters, many queries at once, explanations, rules, metrics on any triples, and vectors."""

import json
import re
import threading
from functools import cache
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pandas as pd
import pytest
import rdflib

import transkg
from helpers import labelled, town_triples, towns
from transkg.api.trained import TrainedModel
from transkg.evaluation.metrics import evaluate
from transkg.settings.resolve import run_settings
from transkg.training.fit import fit

COLUMNS = ["head", "relation", "tail"]
TEST = pd.DataFrame(labelled(towns(), "test"), columns=COLUMNS)


@cache
def model(name="transet_plus"):
    return TrainedModel(fit(towns(), run_settings({"model": name, "dim": 16})))


@pytest.fixture
def command(run_command):
    model().save("model")
    return lambda name, *arguments, status=0: run_command(name, "model", *arguments, status=status)


def listed(text):
    return pd.DataFrame(json.loads(text))


@pytest.mark.parametrize("name", ["transe", "transet_plus"])
def test_a_type_keeps_the_answers_to_its_members(name):
    found = model(name).predict("person0-1", "knows", k=100, type="Firm")
    assert (len(found), found["tail"].str.startswith("firm").all()) == (16, True)


@pytest.mark.parametrize(
    "text",
    [
        "head,relation,tail\nperson0-1,knows,\n,knows,person0-1\nperson0-1,?,town1\n",
        "person0-1,knows\n,knows,person0-1\nperson0-1,,town1\n",
    ],
)
def test_many_queries_get_the_answers_that_each_gets_alone(command, text):
    Path("queries.csv").write_text(text)
    found = listed(command("predict", "--queries", "queries.csv", "-k", 3, "--format", "json"))
    queries = [
        ("person0-1", "knows", None),
        (None, "knows", "person0-1"),
        ("person0-1", None, "town1"),
    ]
    alone = pd.concat([model().predict(*each, k=3) for each in queries], ignore_index=True)
    assert found[COLUMNS].values.tolist() == alone[COLUMNS].values.tolist()
    assert found["query"].tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert (
        model().predict(pd.DataFrame(queries, columns=COLUMNS), k=3)["tail"].equals(alone["tail"])
    )


def test_queries_may_lack_the_column_that_they_all_ask_for():
    frame = pd.DataFrame({"relation": "seat", "tail": ["town0", "nowhere", "town1"]})
    assert model().predict(frame, k=1, skip_unknown=True)["query"].tolist() == [0, 2]
    with pytest.raises(transkg.InputError, match="row 1: the model has no entity 'nowhere'"):
        model().predict(frame)
    assert len(model().predict([("town0", "mayor")], k=2)) == 2


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: model().predict([("town0", "mayor", "person0-0")]), "leaves the third empty"),
        (lambda: model().predict(["town0", "town1"], "mayor"), "expected one entity, got a list"),
        (lambda: model().discover(relations=[]), "relations is empty"),
        (lambda: model().discover(known="none"), "known must be one of all, train"),
        (lambda: model().embeddings("types"), "entities or relations"),
        (lambda: transkg.fit(TEST, test=TEST), "no table named 'test'"),
        (lambda: transkg.fit(town_triples(), init=np.ones((3, 2))), "init: expected a DataFrame"),
        (lambda: transkg.fit(town_triples(), init=pd.DataFrame([[1.0]])), "none of the entities"),
        (lambda: transkg.fit(town_triples(), init=model().embeddings(), dim=8), "have 16 numbers"),
    ],
)
def test_a_wrong_argument_is_named(ask, message):
    with pytest.raises(transkg.InputError, match=message):
        ask()


def test_score_keeps_the_other_columns_and_can_skip_unknown_names(command):
    Path("facts.csv").write_text(
        "head,relation,tail,label,=note,score\n"
        "town0,mayor,town1,-1,=1+1,5\nnobody,mayor,town1,1,b,6\ntown0,mayor,person0-0,1,007,7\n"
    )
    found = listed(command("score", "facts.csv", "--skip-unknown", "--format", "json"))
    assert found[["label", "=note", "given_score"]].values.tolist() == [
        ["-1", "=1+1", "5"],
        ["1", "007", "7"],
    ]
    assert not found.verdict[0]
    header, first, _ = command("score", "facts.csv", "--skip-unknown").splitlines()
    assert "\t'=note\t" in header
    assert "\t'=1+1\t" in first


def test_discover_keeps_to_relations_and_leaves_out_what_was_rejected(command):
    options = "-k", 30, "--relation", "knows", "--relation", "speaks", "--known", "train"
    Path("rejected.tsv").write_text(first := command("discover", *options))
    second = command("discover", *options, "--exclude", "rejected.tsv")
    rows = [{tuple(x.split("\t")[:3]) for x in each.splitlines()[1:]} for each in (first, second)]
    assert (len(rows[0] | rows[1]), {row[1] for row in rows[0]}) == (60, {"knows", "speaks"})


def test_the_mirror_of_a_stated_triple_is_marked_as_implied():
    found = model().discover(60, "train", relations=["employs", "knows"])
    stated = set(labelled(towns(), "train"))
    mirrored = [
        r == "employs" and (t, "worksFor", h) in stated for h, r, t in found[COLUMNS].values
    ]
    assert any(mirrored)
    assert found.implied.tolist() == mirrored


def test_a_triple_that_is_labelled_false_is_never_offered():
    false = ("person0-1", "knows", "person0-2")
    rows = [(*each, 1) for each in town_triples() if each != false]
    rows += [(*false, -1), ("stranger", "knows", "person0-2", -1)]
    trained = transkg.fit(
        pd.DataFrame(rows, columns=[*COLUMNS, "label"]), "transe", dim=8, epochs=3
    )
    assert "stranger" not in trained.entities
    assert false[2] not in set(trained.predict(*false[:2], k=1000)["tail"])


def test_audit_caps_each_relation_and_says_when_nothing_stands_out(capsys):
    wrong = [(f"person{n}-3", "livesIn", f"town{n + 1}") for n in range(7)]
    trained = transkg.fit(sorted({*town_triples(towns=20), *wrong}), dim=16)
    first = trained.audit(3, relations="livesIn")
    assert len({*map(tuple, first[COLUMNS].values)} & {*wrong}) == 3
    assert trained.audit(per_relation=2).relation.value_counts().max() == 2
    assert trained.audit(relations="employs").empty
    assert "Nothing stands out" in capsys.readouterr().err


def test_explain_gives_rules_with_stated_triples_and_what_speaks_against(command):
    found = model().explain("person0-1", "livesIn", "town0")
    rule = found.set_index("reason").loc["X livesIn Y if X worksFor A and A seat Y"]
    assert (rule.speaks, rule.confidence > 0.7) == ("for", True)
    assert [each[1] for each in rule.support] == ["worksFor", "seat"]
    assert {step for path in found.support for step in path} <= set(town_triples())
    assert ("person0-1", "livesIn", "town0") not in {
        step for path in found.support for step in path
    }
    table = command("explain", "person0-1", "livesIn", "firm1-0", "--format", "table")
    assert "against  type clash: the tail is no Town" in table
    assert re.search(r"against  rival value: town0 .* person0-1 livesIn town0", table)


@pytest.mark.parametrize("name", ["transe", "transet_plus"])
def test_rules_are_readable_and_their_support_is_a_count_of_stated_triples(name):
    rules = model(name).rules("employs").set_index("rule")
    count = sum(relation == "employs" for _, relation, _ in town_triples())
    assert rules.support["X employs Y if Y worksFor X"] == count
    assert rules.confidence.is_monotonic_decreasing


def test_evaluate_on_test_gives_the_pipelines_figures(command):
    TEST.to_csv("test.csv", index=False)
    found, expected = (
        json.loads(command("evaluate", "test.csv")),
        evaluate(model().scorer, [1, 3]).metrics,
    )
    by_relation = found.pop("by_relation")
    assert found == {key: expected[key] for key in found}
    assert found.keys() >= {"filtered", "raw", "without_evidence"}
    own = model().evaluate(TEST, "knows")
    assert by_relation["knows"] == {"facts": own["test_facts"]["all"]} | own["filtered"]


def test_typed_ranks_are_those_among_the_slots_type():
    trained, rows = model("popularity"), TEST[TEST.relation == "livesIn"]
    stated, ranks = set(town_triples()), []
    for triple in map(tuple, rows.values):
        for at, side, kind in ((0, "head", "person"), (2, "tail", "town")):
            others = [
                (*triple[:at], x, *triple[at + 1 :]) for x in trained.entities if x.startswith(kind)
            ]
            scores = trained.score([triple, *(x for x in others if x not in stated)], side)
            ranks.append((scores > scores[0]).sum() + ((scores == scores[0]).sum() + 1) / 2)
    assert trained.evaluate(rows, typed=True)["filtered"]["mr"] == pytest.approx(
        np.mean(ranks), abs=1e-3
    )
    assert trained.evaluate(rows)["filtered"]["mr"] > np.mean(ranks)


def test_evaluate_refuses_what_the_model_was_trained_on():
    rows = [tuple(TEST.values[0]), labelled(towns(), "train")[0]]
    with pytest.raises(transkg.InputError, match="row 1: the model was trained on"):
        model().evaluate(rows)


def test_a_model_has_its_figures_on_valid_and_its_curve():
    expected = evaluate(model().scorer, [10]).metrics["valid"]["mrr"]
    assert model().metrics["filtered"]["mrr"] == expected
    history = model().history
    assert history.epoch.tolist() == list(range(1, len(history) + 1))
    assert history.loss.iloc[-1] < history.loss[0]


def test_a_translations_relation_vectors_lead_from_head_to_tail():
    entities, relations = model("transe").embeddings(), model("transe").embeddings("relations")
    gaps = (
        entities.loc[TEST["head"]].values
        + relations.loc[TEST.relation].values
        - entities.loc[TEST["tail"]].values
    )
    np.testing.assert_allclose(
        -np.linalg.norm(gaps, axis=1), model("transe").score(TEST, "tail"), atol=1e-4
    )


@pytest.mark.parametrize("name", ["transet", "transd", "complex"])
def test_training_starts_from_the_vectors_given(name):
    vectors = pd.DataFrame(
        np.random.default_rng(0).normal(0, 0.2, (100, 6)), towns().entities[:100]
    )
    trained = transkg.fit(town_triples(), name, init=vectors, epochs=1, recipe="softmax", lr=1e-6)
    np.testing.assert_allclose(trained.embeddings().loc[vectors.index], vectors, atol=1e-3)


def test_a_base_makes_iris_of_plain_ids(command):
    query = "predict", "--head", "town0", "--relation", "mayor", "-k", 2
    text = command(*query, "--format", "nt", "--base", "http://example.org/")
    assert {str(each) for each in rdflib.Graph().parse(data=text, format="nt").subjects()} == {
        "http://example.org/town0"
    }
    assert "--base is for --format nt" in command(*query, "--base", "no IRI", status=2)


def test_a_notebook_shows_names_in_full_and_as_text():
    triples = [tuple(f"http://example.org/{x}" for x in row) for row in town_triples()]
    nodes = pd.DataFrame({"id": ["http://example.org/town1"], "name": ["<b>Ely</b>"]})
    found = (
        transkg.fit(triples, nodes=nodes, dim=8, epochs=3)
        .assess(triples)
        .query("tail_name == '<b>Ely</b>'")
    )
    page = found.head(30)._repr_html_()
    assert "&lt;b&gt;Ely" in page
    assert not re.search(r"<b>|example\.org|\.\.\.", page)


def test_the_manuals_server_answers(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    code = re.search(r"## Serving.*?```python\n(.*?)```", manual, re.S)[1]
    monkeypatch.chdir(tmp_path)
    model().save("models/geo/transet_plus")
    exec(code.replace("8000", "0").replace("server.serve_forever()", ""), names := {})
    with names["server"] as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/?head=town0&relation="
        opener = build_opener(ProxyHandler({}))
        found = listed(opener.open(address + "mayor").read())
        with pytest.raises(OSError, match="400"):
            opener.open(address + "unknown")
        server.shutdown()
    assert found["tail"].tolist() == model().predict("town0", "mayor")["tail"].tolist()
