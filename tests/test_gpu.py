"""Training and every command on a real GPU, against the same on the CPU. `make gpu` runs these."""

import numpy as np
import pandas as pd
import pytest
import torch

import transkg
from helpers import VARIANTS, describe, labelled, towns, trained
from transkg.api.trained import TrainedModel
from transkg.evaluation.ranking import rank
from transkg.settings.parts import names
from transkg.settings.resolve import run_settings
from transkg.training import checkpoint
from transkg.training.fit import fit, fit_uncalibrated

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

RECIPES = [{"model": "transet", "recipe": each} for each in names("recipe")]
MAIN = [*RECIPES, {"model": "transrft"}, {"model": "transet_plus"}, {"model": "transr"}]


def on_gpu(**values):
    return run_settings({"dim": 16, "epochs": 60, "device": "cuda"} | values)


def ranks(scorer):
    return rank(scorer, towns().splits["test"], scorer.known).filtered


@pytest.mark.parametrize(
    "values", VARIANTS + [each | {"compile": "always"} for each in MAIN], ids=describe
)
def test_a_gpu_trains_as_well_and_ranks_alike(values, tmp_path):
    model = TrainedModel(fit(towns(), on_gpu(**values)))
    model.save(tmp_path / "model")
    own, moved = ranks(model.scorer), ranks(transkg.load(tmp_path / "model", device="cpu").scorer)
    assert np.mean(own == moved) > 0.98  # all but near ties, which rounding decides
    on_cpu = ranks(trained(**{"dim": 16, "epochs": 60} | values | {"compile": "never"})[0])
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
    assert "town0" in list(grown.predict("newcomer", "livesIn", k=3)["tail"])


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
