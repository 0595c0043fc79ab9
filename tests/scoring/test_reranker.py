"""The re-ranker: what its scores depend on, and what it learns."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import transkg
from helpers import scrambled, town_triples, towns, trained, with_evidence, with_random_reranker
from transkg.evaluation.ranking import rank, rank_each
from transkg.graph.graph import TAIL
from transkg.graph.split import split
from transkg.scoring import encoder
from transkg.scoring.context import Context
from transkg.settings.data import SplitSettings
from transkg.settings.resolve import run_settings
from transkg.sources.dataset import read_dataset
from transkg.tasks.predict import OPEN, predict
from transkg.training.fit import fit
from transkg.training.fit_calibrator import with_calibrator

MINI_LM = "sentence-transformers/all-MiniLM-L6-v2"


@cache
def random_scorer():
    return with_random_reranker(with_evidence(scrambled(model="transet_plus")))


def all_answers(triple):
    triples = np.tile(triple, (len(towns().entities), 1))
    triples[:, 2] = np.arange(len(triples))
    return triples


def test_it_corrects_the_best_candidates_that_train_lacks_and_no_others():
    scorer, triples = random_scorer(), all_answers(towns().splits["test"][40])
    first, stated = scorer.first_stage.scores(triples, TAIL), scorer.index.contains(triples)
    (corrected,) = np.nonzero(np.abs(scorer.scores(triples, TAIL) - first) > 1e-5)
    assert stated.any()
    assert set(corrected) == set(np.argsort(np.where(stated, np.inf, -first))[:10])


def test_a_score_depends_on_neither_the_batch_nor_the_filter():
    scorer, test = with_calibrator(random_scorer()), towns().splits["test"]
    alone = [scorer.scores(triple[None], TAIL)[0] for triple in test]
    np.testing.assert_allclose(scorer.scores(test, TAIL), alone, atol=1e-4)
    for with_stated in (False, True):
        answers = predict(Context(scorer), np.array([[*test[40, :2], OPEN]]), 30, 0, with_stated)
        np.testing.assert_allclose(answers.scores, scorer.scores(answers.triples, TAIL), atol=1e-4)


@pytest.mark.parametrize("size", [3, 8, 30])
def test_it_is_no_worse_than_the_first_stage_however_small_the_graph(size):
    scorer, _ = trained(graph := towns(towns=size), model="transet_plus", epochs=10)
    ranks = rank_each([scorer, scorer.first_stage], graph.splits["test"], scorer.known)
    gains = 1 / ranks[0].filtered - 1 / ranks[1].filtered
    assert gains.mean() >= -2 * gains.std() / gains.size**0.5


def test_hidden_triples_of_train_are_learnt_from_and_leave_the_model_as_it_is():
    plain, more = (trained(model="transet_plus", epochs=5, hidden=x)[0] for x in (0, 0.3))
    assert plain.model.weights["entity"].equal(more.model.weights["entity"])
    assert more.reranker.tables["rows"].max() > plain.reranker.tables["rows"].max()


@pytest.mark.slow
def test_a_missing_mirror_ranks_first_though_the_split_keeps_mirrors_together(tmp_path):
    graph = split(read_dataset("geo", None, tmp_path)[0], SplitSettings())
    (rows,) = np.nonzero(
        graph.train[:, 1] == [x.endswith("neighbour") for x in graph.relations].index(True)
    )
    rows = rows[graph.train[rows, 0] < graph.train[rows, 2]][::12]
    missing = graph.train[rows]
    graph = replace(graph, splits=graph.splits | {"train": np.delete(graph.train, rows, 0)})
    scorer = fit(graph, run_settings({"model": "transet_plus", "dim": 32, "epochs": 6})).scorer
    assert scorer.reranker
    assert np.mean(rank(scorer, missing, scorer.known).filtered == 1) > 0.9


def dishes():
    """Only a dish's description tells where it is from."""
    cuisines = {"Italy": "pasta", "Japan": "sushi", "Mexico": "tacos", "India": "curry"}
    random = np.random.default_rng(0)
    rows = [(f"d{n}", list(cuisines)[n % 4]) for n in range(1200)]
    triples = [(dish, "origin", country) for dish, country in rows]
    triples += [(dish, "servedAt", f"r{random.integers(60)}") for dish, _ in rows for _ in range(2)]
    nodes = [(dish, f"a plate of {cuisines[country]}") for dish, country in rows]
    return triples, pd.DataFrame(nodes, columns=["id", "description"])


def origins(model, descriptions):
    new = pd.DataFrame(
        {"id": [f"new{n}" for n in range(len(descriptions))], "description": descriptions}
    )
    grown = model.extend(nodes=new)
    return [grown.predict(each, "origin", k=1)["tail"][0] for each in new["id"]]


def test_a_new_entity_with_only_a_description_gets_sensible_answers_unless_text_is_off():
    triples, nodes = dishes()
    model, deaf = (
        transkg.fit(triples, nodes=nodes, dim=8, epochs=5, text=x) for x in (True, False)
    )
    descriptions = ["fresh sushi", "Pasta with cream", "hot curry", "fish tacos"]
    assert origins(model, descriptions) == ["Japan", "Italy", "India", "Mexico"]
    assert len(set(origins(deaf, descriptions))) == 1


@pytest.mark.slow
def test_sentence_vectors_understand_other_words_and_are_encoded_once(tmp_path, monkeypatch):
    triples, nodes = dishes()
    settings = {"nodes": nodes, "dim": 8, "epochs": 5, "text_model": MINI_LM}
    transkg.fit(triples, **settings).save(tmp_path / "model")
    descriptions = ["a plate of sashimi", "a plate of spaghetti"]
    assert origins(transkg.load(tmp_path / "model"), descriptions) == ["Japan", "Italy"]
    monkeypatch.delattr(encoder, "_encoded")
    assert transkg.fit(triples, **settings, rho=0.5).settings["rho"] == 0.5


@pytest.mark.slow
def test_a_text_model_that_cannot_be_loaded_is_named(tmp_path):
    with pytest.raises(transkg.InputError, match="text_model: cannot load"):
        transkg.fit(town_triples(), dim=8, epochs=1, text_model=str(tmp_path))
