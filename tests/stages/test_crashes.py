"""Whatever stops a run, nothing half-written is left, and the next run ends with the same bytes."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import psutil
import pytest
import torch

from helpers import describe, towns
from projects import new_project
from transkg.errors import InputError
from transkg.api.trained import TrainedModel
from transkg.settings.resolve import in_use, run_settings
from transkg.training import checkpoint
from transkg.training.checkpoint import Checkpoint
from transkg.training.loop import train
from transkg.training.recipe import Recipe
from transkg.writing import whole, write_text

KILLS = 20
OUTPUTS = ("data/mine", "data/_details", "models", "metrics", "reports")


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
        train(towns(), settings, watch, Checkpoint(path))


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
    unbroken, history = train(towns(), settings)
    interrupted(settings, path, 3)
    interrupted(settings, path, len(history))
    resumed, same = train(towns(), settings, lambda _, e: epochs.append(e.epoch), Checkpoint(path))
    assert epochs == [len(history)]
    assert same == history
    torch.testing.assert_close(resumed.weights, unbroken.weights, rtol=0, atol=0)


@pytest.mark.parametrize("damage", [lambda data: data[:500], lambda data: data[:-40] + b"x" * 40])
def test_a_damaged_checkpoint_is_not_used(damage, tmp_path, capsys):
    settings, path = settings_for(epochs=4), tmp_path / "checkpoint"
    interrupted(settings, path, 3)
    path.write_bytes(damage(path.read_bytes()))
    assert train(towns(), settings, None, Checkpoint(path))[1] == train(towns(), settings)[1]
    assert "is damaged" in capsys.readouterr().err


@pytest.mark.parametrize("lr", [1e6, 1e30])
def test_a_loss_that_explodes_stops_the_run_even_while_it_is_finite(lr, tmp_path):
    with pytest.raises(InputError, match=r"diverged in epoch 1; lower `lr`"):
        train(towns(), settings_for(model="transe", lr=lr), None, Checkpoint(tmp_path / "kept"))
    assert not (tmp_path / "kept").exists()


def test_weights_that_overflow_between_checks_never_replace_a_good_checkpoint(
    tmp_path, monkeypatch
):
    def spoiling(recipe, number):
        loss = epoch(recipe, number)
        recipe.model.weights["shift"] *= torch.inf if number == 2 else 1
        return loss

    epoch, kept = Recipe.epoch, Checkpoint(tmp_path / "kept")
    monkeypatch.setattr(Recipe, "epoch", spoiling)
    with pytest.raises(InputError, match="diverged in epoch 3"):
        train(towns(), settings_for(check_every=10), None, kept)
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


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize("name", ["folder", "v.tsv", "v.npz", "v.parquet", "v.txt"])
def test_on_a_full_disk_an_output_stays_as_it_was(name, tmp_path):
    def writer(seed):
        model, history = train(towns(), settings := settings_for(epochs=1, seed=seed))
        model = TrainedModel(model, in_use(settings), history)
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
        assert len(train(towns(), settings, None, Checkpoint(path))[1]) == 5
    assert contents(tmp_path) == before
    assert "without a new checkpoint" in capsys.readouterr().err


def test_saving_into_a_folder_keeps_its_other_files(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    with whole(tmp_path) as draft:
        draft.mkdir()
        (draft / "new.txt").write_text("new")
    assert sorted(contents(tmp_path).values()) == [b"mine", b"new"]


@pytest.mark.parametrize("renames", range(4))
def test_ctrl_c_while_a_folder_is_replaced_brings_the_old_one_back(tmp_path, monkeypatch, renames):
    def replace(source, goal):
        if next(turns) == renames:
            raise KeyboardInterrupt
        return rename(source, goal)

    rename, turns = Path.replace, count()
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(KeyboardInterrupt), whole(tmp_path) as draft:
        for name in "ab":
            write_text(tmp_path / name, "old")
            write_text(draft / name, "new")
    assert list(contents(tmp_path).values()) == [b"old", b"old"]


@pytest.fixture
def project(tmp_path):
    project = new_project(tmp_path / "project", ["transet", "transet_plus"])
    project.append(
        "pipeline/transkg/training/checkpoint.py", "SHORTEST_WAIT, TIME_SHARE = 0, 0.5\n"
    )
    project.set("train.models.transet", {"epochs": 100, "patience": 9, "repeats": 2})
    return project


def started(project):
    return subprocess.Popen(
        ["dvc", "repro"],
        cwd=project.folder,
        env=project.environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def stop(process, how):
    """Ctrl-C, or kill -9 to DVC and its stage, or to DVC alone. Nothing may live on."""
    family = psutil.Process(process.pid).children(recursive=True)
    if how == "dvc alone":
        process.kill()
    else:
        os.killpg(process.pid, signal.SIGINT if how == "ctrl-c" else signal.SIGKILL)
    process.wait()
    for member in family:
        with suppress(psutil.NoSuchProcess):
            while member.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.02)


def at_its_first_checkpoint(project, how="kill"):
    process = started(project)
    while not list(project.folder.glob("data/_checkpoints/*/*.safetensors")):
        assert process.poll() is None
        time.sleep(0.005)
    stop(process, how)


def outputs(project):
    found = {name: contents(project.folder / name) for name in OUTPUTS}
    return {f"{name}/{path}": data for name in OUTPUTS for path, data in found[name].items()}


def forget(project, *names):
    for name in names:
        shutil.rmtree(project.folder / name, ignore_errors=True)
        (project.folder / name).unlink(missing_ok=True)


def mend_dvcs_own_files(project):
    """As docs/reliability.md says: DVC rewrites these two in place, so a kill can cut them short."""
    if (rwlock := project.folder / ".dvc/tmp/rwlock").exists() and rwlock.read_text()[-1:] != "}":
        rwlock.unlink()
    listing = ["dvc", "stage", "list"]
    if subprocess.run(listing, cwd=project.folder, env=project.environment).returncode:
        forget(project, "dvc.lock")


def test_a_pipeline_killed_at_twenty_random_moments_ends_with_the_same_bytes(project):
    start = time.monotonic()
    project.ran()
    expected, whole_run = outputs(project), time.monotonic() - start
    dice, kills = random.Random(0), 0
    while kills < KILLS:
        forget(project, "data", "models", "metrics", "reports", "dvc.lock", ".dvc/cache")
        while kills < KILLS:
            process = started(project)
            with suppress(subprocess.TimeoutExpired):
                assert process.wait(dice.uniform(0, whole_run / 3)) == 0
                break
            stop(process, dice.choice(["kill", "ctrl-c", "dvc alone"]))
            kills += 1
            found = outputs(project)
            assert all(found[name] == expected[name] for name in found.keys() & expected)
            mend_dvcs_own_files(project)
        project.ran()
        assert outputs(project) == expected
    assert not list(project.folder.glob("data/_checkpoints/*"))


def test_a_checkpoint_serves_only_the_same_settings_data_and_code(project):
    project.set("models", ["transet"])
    project.set("train.models.transet", {"epochs": 200, "patience": 0})
    at_its_first_checkpoint(project, "dvc alone")
    assert not (project.folder / "models/mine/transet").exists()

    def resumes():
        return "Resuming after epoch" in project.call("dvc", "repro", "train")

    for name, change in [
        ("params.yaml", lambda: project.set("rho", 0.5)),
        ("params.yaml", lambda: project.set("split.seed", 1)),
        (
            file := "pipeline/transkg/training/margin.py",
            lambda: project.append(file, "EDITED = True\n"),
        ),
    ]:
        before = (project.folder / name).read_bytes()
        change()
        assert not resumes()
        (project.folder / name).write_bytes(before)
    assert resumes()
