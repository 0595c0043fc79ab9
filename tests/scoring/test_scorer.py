"""A scorer is only ever read: by threads, by other processes, and on other triples."""

import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import FrozenInstanceError, replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch

import transkg
from helpers import town_triples
from transkg.graph.graph import TAIL
from transkg.training.hard_negatives import samples

TRIPLES = town_triples()


@cache
def model(name="transet_plus"):
    recipe = "margin" if name == "transrft" else "auto"
    return transkg.fit(TRIPLES, name, dim=8, epochs=6, recipe=recipe)


@pytest.mark.parametrize("name", ["transet_plus", "transr", "transrft", "krear", "popularity"])
def test_a_model_that_has_answered_can_be_pickled(name):
    expected = model(name).predict("person1-3", "knows")
    copy = pickle.loads(pickle.dumps(model(name)))
    pd.testing.assert_frame_equal(copy.predict("person1-3", "knows"), expected)


@pytest.mark.parametrize("loaded", [False, True])
def test_a_process_pool_changes_no_score(loaded, tmp_path):
    model().save(tmp_path)
    used = transkg.load(tmp_path) if loaded else model()
    before = used.score(TRIPLES)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        (theirs,) = pool.map(used.score, [TRIPLES])
    np.testing.assert_allclose(theirs, before, rtol=1e-5, atol=1e-6)
    np.testing.assert_array_equal(used.score(TRIPLES), before)


def test_threads_share_a_new_model_and_fit_by_their_own_seeds(tmp_path):
    def answers(trained, n):
        return (
            trained.predict(f"person{n % 8}-1", "knows").drop(columns="support").to_numpy().tolist()
        )

    def vectors(seed):
        return transkg.fit(TRIPLES, "transe", dim=8, epochs=2, seed=seed).embeddings().to_numpy()

    model().save(tmp_path)
    shared = transkg.load(tmp_path)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answers, [shared] * 16, range(16))) == [
            answers(model(), n) for n in range(16)
        ]
        np.testing.assert_array_equal(
            list(pool.map(vectors, range(4))), list(map(vectors, range(4)))
        )


def test_on_other_triples_it_finds_their_paths_and_the_first_stays_as_it_was():
    scorer, graph = model().scorer, model().scorer.graph
    before, support = scorer.scores(graph.train, TAIL), scorer.support(graph.train)
    kept = graph.train[graph.train[:, 1] != graph.relations.index("employs")]
    moved = scorer.on(replace(graph, splits=graph.splits | {"train": kept}))
    works = graph.train[:, 1] == graph.relations.index("worksFor")
    assert moved.scores(graph.train, TAIL)[works].mean() < before[works].mean() - 0.5
    steps = np.concatenate(list(moved.support(graph.train).values()))
    assert graph.within(steps, kept).all()
    assert (scorer.support(graph.train), scorer.scores(graph.train, TAIL).tolist()) == (
        support,
        before.tolist(),
    )
    with pytest.raises(FrozenInstanceError):
        scorer.head = None


def test_files_that_change_under_a_loaded_model_change_no_score(tmp_path):
    model().save(tmp_path)
    loaded, path = transkg.load(tmp_path), tmp_path / "weights.safetensors"
    with path.open("r+b") as file:
        file.write(bytes(path.stat().st_size))
    np.testing.assert_array_equal(loaded.score(TRIPLES), model().score(TRIPLES))


def test_loading_and_asking_import_no_training_code_and_leave_the_process_alone(tmp_path):
    transkg.fit(TRIPLES, "transrft", dim=8, epochs=1, compile="never", evidence=True).save(tmp_path)
    program = f"""
import ctypes, numba, sys, transkg, torch
ctypes.CDLL = None  # through which the allocator would be tuned
model = transkg.load({str(tmp_path)!r})
model.predict("person1-3", "knows"), model.audit(), model.score([("town0", "mayor", "town1")])
assert not [name for name in sys.modules if name.startswith(("transkg.training", "torch._dynamo"))]
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_compile_always_is_for_training_only(tmp_path):
    run = model("transrft").run
    type(model())(replace(run, settings=run.settings | {"compile": "always"})).save(tmp_path)
    assert not transkg.load(tmp_path).scorer.kept_scan.compiled


@pytest.mark.parametrize("name", ["transet_plus", "transrft", "rotate", "tkrl", "complex"])
def test_the_callers_torch_modes_change_nothing(name):
    def answers():
        trained = transkg.fit(TRIPLES, name, dim=4, epochs=2)
        return trained.extend([("Ann", "knows", "person0-0")]).discover(5)

    expected = answers()
    with torch.inference_mode():
        pd.testing.assert_frame_equal(answers(), expected)
    torch.set_default_dtype(torch.float64)
    try:
        pd.testing.assert_frame_equal(answers(), expected, rtol=1e-2, atol=1e-3)
    finally:
        torch.set_default_dtype(torch.float32)


def test_the_weighted_negatives_stand_for_all_entities():
    scorer = transkg.fit(town_triples(towns=40), "transe", dim=8, epochs=5).scorer
    ratios, sharpness = [], 3
    for triple in scorer.graph.train[::100]:
        batch, candidates, _, log_weights = next(
            samples(scorer, triple[None], scorer.index, sharpness)
        )
        everyone = batch.completed(np.arange(scorer.index.entities)[None])
        exact = np.exp(sharpness * scorer.scores(everyone, batch.side))
        estimate = (exact[candidates] * np.exp(log_weights))[0, 1:].sum()
        ratios.append(estimate / exact[~scorer.index.contains(everyone)].sum())
    assert np.mean(ratios) == pytest.approx(1, abs=0.25)
