"""Training and every command on a GPU, against the same on the CPU. Without a GPU, one is simulated."""

import gc
from contextlib import nullcontext
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch

import transkg
from helpers import VARIANTS, describe, labelled, towns, trained
from simulated_gpu import simulated_gpu
from transkg.api.trained import TrainedModel
from transkg.devices import pick_device
from transkg.evaluation.ranking import rank
from transkg.models.transe import TransE
from transkg.settings.parts import names
from transkg.settings.resolve import run_settings
from transkg.store.folder import read_run, write_run
from transkg.store.run import Run
from transkg.training import checkpoint, cuda_graph, fit_calibrator, fit_reranker
from transkg.training.fit import fit, fit_uncalibrated

REAL = torch.cuda.is_available()
EPOCHS = 60 if REAL else 2  # the simulation is slow
simulated = pytest.mark.skipif(REAL, reason="needs the simulated GPU")

RECIPES = [{"model": "transet", "recipe": each} for each in names("recipe")]
MAIN = [*RECIPES, {"model": "transrft"}, {"model": "transet_plus"}, {"model": "transr"}]


@pytest.fixture(autouse=True)
def gpu(capsys, monkeypatch):
    for module in () if REAL else (fit_calibrator, fit_reranker):
        monkeypatch.setattr(module, "SCHEDULE", module.SCHEDULE._replace(epochs=1))
    with nullcontext() if REAL else simulated_gpu() as state:
        yield state
    assert "without a CUDA graph" not in capsys.readouterr().err


def on_gpu(**values):
    return run_settings({"dim": 16, "epochs": EPOCHS, "device": "cuda"} | values)


def ranks(scorer):
    return rank(scorer, towns().splits["test"], scorer.known).filtered


@pytest.mark.parametrize(
    "values", VARIANTS + [each | {"compile": "always"} for each in MAIN * REAL], ids=describe
)
def test_a_gpu_trains_as_well_and_ranks_alike(values, tmp_path):
    scorer = fit_uncalibrated(towns(), settings := on_gpu(**values))[0]
    write_run(tmp_path, Run(scorer, settings.in_use(), [], {}))
    own, moved = ranks(scorer), ranks(read_run(tmp_path, torch.device("cpu")).scorer)
    assert np.mean(own == moved) > 0.98  # all but near ties, which rounding decides
    on_cpu = ranks(trained(**{"dim": 16, "epochs": EPOCHS} | values | {"compile": "never"})[0])
    assert np.mean(1 / own) == pytest.approx(np.mean(1 / on_cpu), abs=0.1)


@pytest.mark.parametrize("values", MAIN, ids=describe)
def test_every_command_answers_as_on_the_cpu(values, tmp_path):
    TrainedModel(fit(towns(), on_gpu(**values))).save(tmp_path / "model")
    gpu, cpu = (transkg.load(tmp_path / "model", device=each) for each in ("cuda", "cpu"))
    for ask in (
        lambda model: model.predict("person0-1", "knows"),
        lambda model: model.predict("person0-1", None, "town1"),
        lambda model: model.assess([("person0-1", "livesIn", "town1")]),
        lambda model: model.discover(10),
        lambda model: model.explain("person0-1", "livesIn", "town0"),
        lambda model: model.predict("person0-1", "worksFor", type="Firm"),
        lambda model: model.similar("person0-1"),
    ):
        found, expected = (ask(each).select_dtypes(float) for each in (gpu, cpu))
        assert found.size
        pd.testing.assert_frame_equal(found, expected, atol=1e-3)
    test = labelled(towns(), "test")
    typed = [each.evaluate(test, typed=True)["filtered"]["mrr"] for each in (gpu, cpu)]
    assert typed[0] == pytest.approx(typed[1], abs=0.01)
    assert len(gpu.update([("town0", "twin", "town1")]).predict("town0", "twin"))
    grown = gpu.extend([("newcomer", "knows", f"person0-{n}") for n in range(6)])
    assert len(grown.predict("newcomer", "livesIn")) and len(gpu.rules())
    assert set(gpu.audit().columns) == set(cpu.audit().columns)


@pytest.mark.parametrize("values", RECIPES, ids=describe)
def test_a_resumed_run_goes_on_as_an_unbroken_one(values, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "SHORTEST_WAIT", 0)
    monkeypatch.setattr(checkpoint, "TIME_SHARE", 1e9)
    settings, epochs = on_gpu(**values, epochs=6, check_every=1, patience=0), []

    def interrupt_once(_, now):
        epochs.append(now.epoch)
        if epochs == [1, 2, 3]:
            raise KeyboardInterrupt

    def train():
        saved = checkpoint.Checkpoint(tmp_path / "checkpoint")
        return fit_uncalibrated(towns(), settings, interrupt_once, saved)[0].model.weights

    with pytest.raises(KeyboardInterrupt):
        train()
    unbroken = fit_uncalibrated(towns(), settings)[0].model.weights
    torch.testing.assert_close(train(), unbroken, rtol=0, atol=1e-3)
    assert epochs == [1, 2, 3, 3, 4, 5, 6]


@pytest.mark.parametrize("values", RECIPES, ids=describe)
def test_a_recorded_step_does_what_the_plain_one_does(values, monkeypatch):
    settings = on_gpu(**values, epochs=6, check_every=1, min_gain=1, patience=9)  # so that lr falls
    recorded = fit_uncalibrated(towns(), settings)[0].model.weights
    monkeypatch.setattr(cuda_graph, "WARM_UP", -1)
    plain = fit_uncalibrated(towns(), settings)[0].model.weights
    for name, table in plain.items():
        np.testing.assert_allclose(recorded[name].cpu(), table.cpu(), atol=1e-3)


def test_a_step_that_cannot_be_recorded_runs_plainly(capsys):
    class Waiting(TransE):
        def distance(self, head, relation, tail):
            torch.cuda.synchronize()
            return super().distance(head, relation, tail)

    history = fit_uncalibrated(towns(), on_gpu(model=Waiting, recipe="margin", epochs=4))[1]
    assert history[-1].loss < history[0].loss
    assert capsys.readouterr().err.count("without a CUDA graph") == 1


@simulated
def test_no_earlier_graph_is_freed_during_a_recording(gpu):
    class Collecting(TransE):
        def distance(self, head, relation, tail):
            if gpu.capture and gc.isenabled():  # as the collector may at any moment
                gc.collect()
            return super().distance(head, relation, tail)

    before = gc.get_threshold()
    gc.set_threshold(0)
    try:
        for _ in range(2):
            fit_uncalibrated(towns(), on_gpu(model=Collecting, patience=0))
    finally:
        gc.set_threshold(*before)
    assert gpu.replays and gc.isenabled()


@simulated
@pytest.mark.parametrize("values", RECIPES, ids=describe)
def test_an_epoch_waits_no_more_often_for_having_more_batches(gpu, values):
    def waits(size):
        gpu.waits.clear()
        fit_uncalibrated(towns(), on_gpu(**values, batch_size=size, patience=0))
        return gpu.waits.total()

    assert waits(100) == waits(400)


def test_tf32_changes_no_rank(request):
    scorer = fit_uncalibrated(towns(towns=30), on_gpu(model="transe", dim=4))[0]
    exact = rank(scorer, scorer.graph.known, scorer.known).filtered
    products = torch.backends.cuda.matmul
    request.addfinalizer(partial(setattr, products, "fp32_precision", products.fp32_precision))
    products.fp32_precision = "tf32"
    np.testing.assert_array_equal(rank(scorer, scorer.graph.known, scorer.known).filtered, exact)
    assert products.fp32_precision == "tf32"


def test_a_gpu_that_runs_no_kernel_is_passed_over_or_refused(monkeypatch, capsys):
    def fails(*_, **__):
        raise RuntimeError("no kernel image is available")

    monkeypatch.setattr(torch, "ones", fails)
    assert pick_device("auto").type == "cpu"
    assert "no kernel image" in capsys.readouterr().err
    with pytest.raises(transkg.InputError, match="no kernel image"):
        pick_device("cuda")


@simulated
def test_too_little_memory_is_foreseen_and_is_no_fault_of_a_folder(gpu, tmp_path):
    TrainedModel(fit(towns(), on_gpu(model="transe", device="cpu"))).save(tmp_path)
    gc.collect()
    gpu.memory = gpu.used + 1000
    with pytest.raises(transkg.InputError, match="would need"):
        fit(towns(), on_gpu(model="transe"))
    with pytest.raises(torch.OutOfMemoryError):
        transkg.load(tmp_path, device="cuda")
