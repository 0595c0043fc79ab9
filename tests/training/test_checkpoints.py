"""A run resumes exactly from its checkpoint, and a failed write leaves the old output."""

import resource
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
import torch

from helpers import describe, towns
from projects import contents
from transkg.api.trained import TrainedModel
from transkg.errors import InputError
from transkg.settings.resolve import run_settings
from transkg.training import checkpoint
from transkg.training.checkpoint import Checkpoint
from transkg.training.fit import fit, fit_uncalibrated
from transkg.training.step import TrainStep
from transkg.writing import whole, write_text


@pytest.fixture(autouse=True)
def a_checkpoint_at_every_epoch(monkeypatch):
    monkeypatch.setattr(checkpoint, "SHORTEST_WAIT", 0)
    monkeypatch.setattr(checkpoint, "TIME_SHARE", 1e9)


def settings_for(**values):
    return run_settings({"model": "transet", "dim": 8, "device": "cpu", "check_every": 1} | values)


def interrupted(settings, path, epoch):
    def watch(_, now):
        if now.epoch == epoch:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit_uncalibrated(towns(), settings, watch, Checkpoint(path))


@pytest.mark.parametrize(
    "values",
    [
        {"epochs": 60, "patience": 4, "min_gain": 0.02},
        {"model": "transrft", "near": 0.5, "near_every": 3, "epochs": 8, "patience": 0},
        {"model": "tkrl", "recipe": "adversarial", "epochs": 6, "patience": 9},
        {"model": "transet_plus", "epochs": 6, "patience": 9},
    ],
    ids=describe,
)
def test_a_resumed_run_equals_an_unbroken_one(values, tmp_path):
    settings, path, epochs = settings_for(**values), tmp_path / "checkpoint", []
    unbroken, history = fit_uncalibrated(towns(), settings)
    interrupted(settings, path, 3)
    interrupted(settings, path, len(history))
    resumed, same = fit_uncalibrated(
        towns(), settings, lambda _, e: epochs.append(e.epoch), Checkpoint(path)
    )
    assert epochs == [len(history)]
    assert same == history
    torch.testing.assert_close(resumed.model.weights, unbroken.model.weights, rtol=0, atol=0)


@pytest.mark.parametrize("damage", [lambda data: data[:500], lambda data: data[:-40] + b"x" * 40])
def test_a_damaged_checkpoint_is_not_used(damage, tmp_path, capsys):
    settings, path = settings_for(epochs=4), tmp_path / "checkpoint"
    interrupted(settings, path, 3)
    path.write_bytes(damage(path.read_bytes()))
    assert (
        fit_uncalibrated(towns(), settings, None, Checkpoint(path))[1]
        == fit_uncalibrated(towns(), settings)[1]
    )
    assert "is damaged" in capsys.readouterr().err


@pytest.mark.parametrize("lr", [1e6, 1e30])
def test_a_loss_that_explodes_stops_the_run_even_while_it_is_finite(lr, tmp_path):
    with pytest.raises(InputError, match=r"diverged in epoch 1; lower `lr`"):
        fit_uncalibrated(
            towns(), settings_for(model="transe", lr=lr), None, Checkpoint(tmp_path / "kept")
        )
    assert not (tmp_path / "kept").exists()


def test_weights_that_overflow_between_checks_never_replace_a_good_checkpoint(
    tmp_path, monkeypatch
):
    def spoiling(step, number):
        loss = epoch(step, number)
        step.model.weights["shift"] *= torch.inf if number == 2 else 1
        return loss

    epoch, kept = TrainStep.epoch, Checkpoint(tmp_path / "kept")
    monkeypatch.setattr(TrainStep, "epoch", spoiling)
    with pytest.raises(InputError, match="diverged in epoch 3"):
        fit_uncalibrated(towns(), settings_for(check_every=10), None, kept)
    assert kept.read().tables["weights"]["shift"].isfinite().all()


@contextmanager
def full_disk():
    """No file can grow past 1,000 bytes."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("name", ["folder", "v.tsv", "v.npz", "v.parquet", "v.txt"])
def test_on_a_full_disk_an_output_stays_as_it_was(name, tmp_path):
    def writer(seed):
        model = TrainedModel(fit(towns(), settings_for(epochs=1, seed=seed)))
        return model.save if name == "folder" else model.export

    first, second = writer(0), writer(1)
    for before in ({}, None):
        if before is None:
            first(tmp_path / name)
            before = contents(tmp_path)
        with pytest.raises(OSError, match=f"too large.*{name}"), full_disk():
            second(tmp_path / name)
        assert contents(tmp_path) == before
        assert len(list(tmp_path.iterdir())) == bool(before)


def test_on_a_full_disk_training_goes_on_and_keeps_its_last_checkpoint(tmp_path, capsys):
    settings, path = settings_for(epochs=5, patience=0), tmp_path / "checkpoint"
    interrupted(settings, path, 3)
    before = contents(tmp_path)
    with full_disk():
        assert len(fit_uncalibrated(towns(), settings, None, Checkpoint(path))[1]) == 5
    assert contents(tmp_path) == before
    assert "without a new checkpoint" in capsys.readouterr().err


def test_saving_into_a_folder_keeps_its_other_files(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    with whole(tmp_path) as temporary:
        temporary.mkdir()
        (temporary / "new.txt").write_text("new")
    assert sorted(contents(tmp_path).values()) == [b"mine", b"new"]


@pytest.mark.parametrize("renames", range(4))
def test_ctrl_c_while_a_folder_is_replaced_brings_the_old_one_back(tmp_path, monkeypatch, renames):
    def replace(source, goal):
        if next(turns) == renames:
            raise KeyboardInterrupt
        return rename(source, goal)

    rename, turns = Path.replace, count()
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(KeyboardInterrupt), whole(tmp_path) as temporary:
        for name in "ab":
            write_text(tmp_path / name, "old")
            write_text(temporary / name, "new")
    assert list(contents(tmp_path).values()) == [b"old", b"old"]
