"""A triple has one probability, and it is fit to act on."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import transkg
from helpers import labelled, towns
from transkg.api.trained import TrainedModel
from transkg.evaluation.calibration import calibration_errors
from transkg.graph.split import split
from transkg.scoring.context import Context
from transkg.settings.data import SplitSettings
from transkg.settings.resolve import run_settings
from transkg.sources.dataset import read_dataset
from transkg.training.fit import fit

COLUMNS = ["head", "relation", "tail"]


@cache
def model(name="transet_plus"):
    return TrainedModel(fit(towns(towns=30), run_settings({"model": name, "dim": 16})))


@pytest.mark.parametrize("known", ["all", "train"])
@pytest.mark.parametrize("name", ["transet_plus", "transe"])
def test_it_is_the_same_however_it_is_asked_for(name, known):
    trained = model(name)
    for head, relation, tail, expected in trained.discover(4, known)[
        [*COLUMNS, "probability"]
    ].values:
        found = [
            trained.assess([(head, relation, tail)], known=known),
            trained.explain(head, relation, tail, known),
        ]
        for query in ((head, relation, None), (None, relation, tail), (head, None, tail)):
            answers = trained.predict(*query, k=1000, known=known)
            found.append(answers[(answers[COLUMNS] == [head, relation, tail]).all(axis=1)])
        assert [each.probability.iloc[0] for each in found] == pytest.approx([expected] * 5, 1e-3)


def test_the_error_of_calibration_is_small_and_shows_a_bias():
    context = Context(model().scorer)
    assert calibration_errors(context)["error_of_best"] < 0.08
    context.calibrator = replace(
        context.calibrator, curves=context.calibrator.curves + np.float32([0, 3, 0])
    )
    assert calibration_errors(context)["error_of_best"] > 0.12


def test_with_held_out_triples_hidden_test_changes_no_probability():
    graph, settings = towns(), run_settings({"model": "transet_plus", "dim": 8, "epochs": 5})
    other = replace(graph, splits=graph.splits | {"test": graph.splits["test_false"]})
    found = [Context(fit(each, settings).scorer).judge(graph.known) for each in (graph, other)]
    np.testing.assert_array_equal(*found)


def test_answers_use_the_held_out_triples_unless_those_are_hidden():
    (head, relation, tail), *_ = (x for x in labelled(towns(towns=30), "test") if x[1] == "livesIn")
    rival = head, relation, "town0" if tail != "town0" else "town1"
    seen, hidden = (model().explain(*rival, known).reason.tolist() for known in ("all", "train"))
    assert f"rival value: {tail}" in seen
    assert f"rival value: {tail}" not in hidden


def test_verdicts_tell_test_from_its_false_triples():
    true, false = (labelled(towns(towns=30), x) for x in ("test", "test_false"))
    verdicts = model().assess(true + false, known="train").verdict
    assert np.mean(verdicts == (np.arange(len(verdicts)) < len(true))) > 0.85


def test_a_second_value_is_offered_where_half_of_the_likes_have_one():
    """A cut-off at two values on average would hide each of these."""
    triples, left_out = [], []
    for n in range(120):
        genes = [f"gene{n}-{k}" for k in range(1 + (n % 2 == 0))]
        triples += [(f"drug{n}", "binds", gene) for gene in genes]
        triples += [(gene, "causes", f"disease{gene}") for gene in genes]
        treats = [(f"drug{n}", "treats", f"disease{gene}") for gene in genes]
        triples, left_out = triples + treats[: 1 if n < 20 else 2], left_out + treats[1:] * (n < 20)
    found = transkg.fit(triples, dim=16, text=False).discover(20, relations="treats")
    assert len({*left_out} & {*map(tuple, found[COLUMNS].values)}) >= 9


@pytest.fixture(scope="module")
def geo(tmp_path_factory):
    """Without one direction of the border between France and Spain."""
    graph = read_dataset("geo", None, tmp_path_factory.mktemp("geo"))[0]
    triples = graph.splits["all"]
    names = np.transpose(graph.names(triples))
    kept = (names != ["France", "neighbour", "Spain"]).any(1)
    assert (~kept).sum() == 1
    return split(replace(graph, splits={"all": triples[kept]}), SplitSettings())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["transet_plus", "transet", "transrft"])
def test_on_geo_nothing_impossible_is_probable(geo, name, capsys):
    trained = TrainedModel(fit(geo, run_settings({"model": name, "dim": 50, "epochs": 12})))

    def best(*query):
        return trained.predict(*query).probability.max()

    assert (
        max(best("France", "capital"), best(None, "capital", "Marseille"), best("Lyon", "country"))
        < 0.2
    )
    wrong_types = [("Lyon", "timeZone", "Grenoble"), ("Lyon", "country", "Saint-Étienne")]
    assert trained.assess(wrong_types).probability.max() < 0.05
    assert trained.assess([("France", "neighbour", "Spain")]).probability[0] > 0.8

    found = trained.discover(20)
    assert "nearestCity" not in set(found.relation_name)
    assert ("France", "Spain") in set(
        zip(*found[found.implied][["head_name", "tail_name"]].values.T, strict=True)
    )
    assert "Little seems to be missing" in capsys.readouterr().err
    wrong = trained.extend([("Germany", "capital", "Hamburg")]).audit(relations="capital")
    assert set(wrong.reason) & {"rival value: Berlin", "rival value: Hamburg"}
    suspects = trained.audit(relations="neighbour")
    assert not trained.assess(suspects[["tail", "relation", "head"]].values.tolist()).known.any()
