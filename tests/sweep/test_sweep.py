"""Sweeps through the real command, with real worker processes and a real Ray cluster."""

import csv
import json
import shlex
import subprocess
import sys
import time
from dataclasses import asdict, replace
from functools import reduce

import psutil
import pytest
import torch

from helpers import town_triples, towns
from transkg.errors import InputError
from transkg.evaluation.metrics import evaluate
from transkg.models.transe import TransE
from transkg.settings.params import resolve
from transkg.settings.resolve import run_settings
from transkg.sweep.outcome import command
from transkg.sweep.search import comparable_curves, read_trials
from transkg.sweep.space import read_space
from transkg.sweep.trial import Trial, run_trial
from transkg.training.fit import fit_uncalibrated

BASE = {
    "model": "transet",
    "recipe": "margin",
    "dim": 8,
    "epochs": 40,
    "check_every": 10,
    "device": "cpu",
}
COMMAND = [sys.executable, "-c", "from transkg.cli import main; main()"]
SWEEP = ["sweep", "space.yaml", "--dataset", "mine", "--model", "transet"]
GRID = "lr: [0.0001, 0.001, 0.1, 1.0e+30]\nmargin: [0.2, 0.5, 1]\nrho: [0.1, 0.3, 0.5, 0.9]"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "facts.tsv").write_text(
        "".join("\t".join(triple) + "\n" for triple in town_triples())
    )
    params = {
        "datasets": ["umls"],
        "models": ["transe"],
        "device": "cpu",
        "sources": {"mine": {"triples": ["facts.tsv"]}},
        "train": {"defaults": {"dim": 8, "epochs": 40, "check_every": 10}},
    }
    (tmp_path / "params.yaml").write_text(json.dumps(params))
    (tmp_path / "space.yaml").write_text(GRID)
    return tmp_path


def start(folder, *options):
    return psutil.Popen([*COMMAND, *SWEEP, *options], cwd=folder, stdout=subprocess.PIPE, text=True)


def finish(process):
    output, _ = process.communicate(timeout=300)
    assert process.returncode == 0
    return output


def stored(folder):
    lines = [line for log in folder.glob("sweeps/*/trials.jsonl") for line in log.open()]
    return [json.loads(line) for line in lines if line.endswith("\n")]


def await_trials(folder, process, count):
    while len(stored(folder)) < count:
        assert process.poll() is None
        time.sleep(0.02)


def assert_whole_grid_once(folder):
    trials = stored(folder)
    assert len(trials) == len({str(trial["point"]) for trial in trials}) == 48
    for trial in trials:
        assert (
            ("diverged" in trial["error"])
            == (trial["state"] == "failed")
            == (trial["point"]["lr"] > 1)
        )


def test_a_killed_sweep_goes_on_where_it_stopped(folder):
    await_trials(folder, first := start(folder), 5)
    children = first.children(recursive=True)
    first.kill()
    first.communicate(timeout=60)  # which ends only once no worker holds its output
    before = stored(folder)
    assert children
    assert len(before) < 48
    (log,) = folder.glob("sweeps/*/trials.jsonl")
    log.write_text(log.read_text() + '{"point": {"lr"')

    output = finish(start(folder))
    assert stored(folder)[: len(before)] == before
    assert_whole_grid_once(folder)
    rows = list(csv.DictReader((log.parent / "trials.csv").open()))
    assert {row["state"] for row in rows} == {"complete", "pruned", "failed"}
    assert rows[0]["lr"] == "0.1"
    assert "-S 'datasets=[mine]' -S 'models=[transet]'" in output
    assert f"-S ++rho={rows[0]['rho']}" in output
    assert {path.name for path in log.parent.glob("*.png")} == {"lr.png", "margin.png", "rho.png"}


def test_tpe_searches_ranges_and_more_trials_extend_the_same_sweep(folder):
    (folder / "space.yaml").write_text(
        "lr: {low: 1e-4, high: 0.3, log: true}\ndim: {low: 4, high: 9}"
    )
    finish(start(folder, "--trials", "6", "--workers", "1"))
    finish(start(folder, "--trials", "14", "--workers", "1"))
    points = [trial["point"] for trial in stored(folder)]
    assert len({point["lr"] for point in points}) == len(points) == 14
    assert all(1e-4 <= p["lr"] <= 0.3 and p["dim"] in range(4, 10) for p in points)


@pytest.mark.slow
def test_on_ray_a_node_can_die_and_no_trial_is_lost_or_counted_twice(folder, monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv(
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0"
    )  # all stays on the loopback address
    import ray.cluster_utils

    # Even with the dashboard and statistics off, this process asks cloud metadata addresses.
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
    node = {
        "node_ip_address": "127.0.0.1",
        "num_cpus": 1,
        "num_gpus": 0,
        "object_store_memory": 10**8,
    }
    cluster = ray.cluster_utils.Cluster()
    try:
        cluster.add_node(**node, include_dashboard=False)
        doomed = cluster.add_node(**node)
        raylet = psutil.Process(doomed.all_processes["raylet"][0].process.pid)
        sweep = start(folder, "--ray", cluster.address)
        await_trials(folder, sweep, 4)
        while not any("_ray_trial" in "".join(each.cmdline()) for each in raylet.children(True)):
            assert sweep.poll() is None
        for process in (raylet, *raylet.children(True)):
            process.kill()
        assert len(stored(folder)) < 48
        finish(sweep)
    finally:
        cluster.shutdown()
    assert_whole_grid_once(folder)


@pytest.mark.parametrize("patience", [0, 3])
def test_a_trial_that_trails_the_median_is_pruned_at_its_first_check(patience):
    base = BASE | {"patience": patience}
    good = run_trial(towns(), base, {"lr": 0.1}, [])
    slow = run_trial(towns(), base, {"lr": 1e-5}, [good.curve] * 5)
    assert (slow.state, len(slow.curve)) == ("pruned", 1)
    assert run_trial(towns(), base, {"lr": 0.1}, [good.curve] * 5).valid == good.valid > slow.valid


@pytest.mark.parametrize("evidence", [False, True])
def test_trials_with_and_without_evidence_are_scored_on_the_same_triples(evidence):
    # A trial is not given test, so here test must filter out nothing more.
    graph = replace(towns(), splits=towns().splits | {"test": towns().splits["valid"]})
    scorer, _ = fit_uncalibrated(graph, run_settings(BASE | {"evidence": evidence}))
    expected = evaluate(scorer, [10]).metrics["valid"]["quarter_mrr"]
    trial = run_trial(graph, BASE, {"evidence": evidence}, [])
    assert trial.valid == pytest.approx(expected, abs=1e-4)


def test_a_trial_is_pruned_only_against_those_that_are_checked_as_it_is():
    trials = [Trial({"evidence": each}, curve=[(1, 0.5 + each / 4)]) for each in (False, True)]
    assert comparable_curves(trials, {"evidence": False}) == [[(1, 0.5)]]


@pytest.mark.parametrize("layers", [{}, {"models": {"transet_plus": {"rho": 0.9}}}])
def test_the_printed_command_builds_the_run_that_won(layers):
    written = {"rho": 0.3, "datasets": ["fb15k"], "models": ["transet_plus"], "train": layers}
    params, point = resolve(written), {"rho": 0.1, "n3": 0.5}
    won = run_settings(params.values["fb15k", "transet_plus"] | point)
    for change in shlex.split(command(point, "fb15k", "transet_plus", params))[4::2]:
        (*sections, key), value = change[2:].split("=")[0].split("."), change.split("=")[1]
        reduce(lambda x, name: x.setdefault(name, {}), sections, written)[key] = float(value)
    assert resolve(written).runs["fb15k", "transet_plus"] == won
    assert (written["rho"] == 0.1) == ("models" not in layers)


def test_a_space_may_fix_what_trials_are_scored_by(tmp_path):
    (tmp_path / "space.yaml").write_text("lr: [0.1, 0.2]\nstop_on: accuracy")
    assert read_space(str(tmp_path / "space.yaml"), BASE).fixed == {"stop_on": "accuracy"}


@pytest.mark.parametrize(("name", "size"), [("transet", 675), ("transrft", 672)])
def test_the_papers_grids_ship(name, size):
    assert len(read_space(name, {"model": name}).grid()) == size


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lrr: [1, 2]", "Did you mean lr"),
        ("lr: [0.1, fast]", "lr must be a number above 0"),
        ("lr: []", "lr: the list is empty"),
        ("lr: 0.1", "nothing to search"),
        ("lr: {min: 1, max: 2}", "Accepted: low, high, log"),
        ("margin: {low: 0, high: 2, log: true}", "must be above 0"),
        ("n3: [0, 1]", "n3: this run of transet does not read it"),
        ("slack: [0, 1]", "not a setting of transet"),
        ("model: [transe, transh]", "cannot be searched"),
        ("stop_on: [mrr, accuracy]", "stop_on: cannot be searched"),
        ("check_facts: {low: 10, high: 99}", "check_facts: cannot be searched"),
        ("negatives: [2, 3]\nrecipe: margin", "the margin recipe has one per triple"),
        ("lr: {low: 0.1, high: 1}", "needs --trials"),
        ("lr: [1", "line 1"),
    ],
)
def test_a_wrong_space_is_named(tmp_path, text, message):
    (tmp_path / "space.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_space(str(tmp_path / "space.yaml"), BASE).grid()


def test_a_missing_extra_gives_the_install_line(folder):
    blocked = "import sys; sys.modules['ray'] = None; " + COMMAND[-1]
    done = subprocess.run(
        [*COMMAND[:-1], blocked, *SWEEP, "--ray", "auto"],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.split("run: ")[-1]) == (2, "pip install '.[ray]'\n")


def test_a_trial_that_ran_out_of_memory_is_tried_again_and_one_that_diverged_is_not(tmp_path):
    class Greedy(TransE):
        def distance(self, head, relation, tail):
            raise torch.OutOfMemoryError

    points = {"model": Greedy}, {"lr": 1e30}
    trials = [replace(run_trial(towns(), BASE, each, []), point={}) for each in points]
    assert [each.state for each in trials] == ["failed", "failed"]
    (log := tmp_path / "trials.jsonl").write_text(
        "".join(json.dumps(asdict(x)) + "\n" for x in trials)
    )
    assert read_trials(log) == trials[1:]
