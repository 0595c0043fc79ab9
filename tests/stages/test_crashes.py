"""Whatever stops a run, nothing half-written is left, and the next run ends with the same bytes."""

import os
import random
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from projects import contents, new_project

pytestmark = pytest.mark.slow

KILLS = 20
OUTPUTS = ("data/mine", "data/_details", "models", "metrics", "reports")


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
    rng, kills = random.Random(0), 0
    while kills < KILLS:
        forget(project, "data", "models", "metrics", "reports", "dvc.lock", ".dvc/cache")
        while kills < KILLS:
            process = started(project)
            with suppress(subprocess.TimeoutExpired):
                assert process.wait(rng.uniform(0, whole_run / 3)) == 0
                break
            stop(process, rng.choice(["kill", "ctrl-c", "dvc alone"]))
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
            file := "pipeline/transkg/training/losses/softmax.py",
            lambda: project.append(file, "EDITED = True\n"),
        ),
    ]:
        before = (project.folder / name).read_bytes()
        change()
        assert not resumes()
        (project.folder / name).write_bytes(before)
    assert resumes()
