"""The experiments' settings, their results and the page made of them stay in step."""

import json
import math
import shutil
import subprocess
import sys
from operator import itemgetter

import pytest

from experiments import comparison, page, running, search
from experiments.running import HERE, NAMES, Experiment, judged_by
from helpers import towns
from transkg.settings.resolve import run_settings
from transkg.training.checkpoint import Checkpoint

TUNED = Experiment(HERE / "tuned")


def test_the_page_is_what_the_results_give():
    assert page.PAGE.read_text(encoding="utf-8") == page.text(), "run `python -m experiments page`"


def test_the_command_keeps_the_results_that_there_are_and_writes_the_page(tmp_path):
    def command(*arguments):
        line = [sys.executable, "-m", "experiments", *arguments]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)

    ignored = shutil.ignore_patterns("cache", "inputs")
    for name in ("experiments", "benchmarks"):
        shutil.copytree(HERE.with_name(name), tmp_path / name, ignore=ignored)
    assert "no run is called wn18-transx" in command("tuned", "wn18-transx").stderr
    assert command("tuned", "wn18-transe").returncode == 0
    assert (tmp_path / "docs/papers.md").read_text(encoding="utf-8") == page.text()


def test_every_cell_of_the_papers_tables_has_a_run_planned():
    printed = Experiment(HERE / "printed")
    for table in page.PAPERS["tables"]:
        for label, row in table["rows"].items():
            for _, (_, dataset, _) in zip(row["paper"], comparison.columns_of(table), strict=True):
                assert (dataset, comparison.run_of(label, row)) in TUNED.runs
                assert (
                    not row.get("main") or (dataset, comparison.run_of(label, row)) in printed.runs
                )


@pytest.mark.parametrize("name", NAMES)
def test_every_run_of_the_tables_has_a_result(name):
    experiment = Experiment(HERE / name)
    assert {(row["dataset"], row["run"]) for row in experiment.results()} == set(experiment.runs)


def test_only_the_reading_that_is_best_on_valid_is_measured_on_test():
    readings = Experiment(HERE / "readings")
    best = {
        (dataset, max(readings.results(dataset=dataset), key=itemgetter(judged_by(dataset)))["run"])
        for dataset in readings.params["runs"]
    }
    assert readings.params["split"] == "valid"
    assert set(Experiment(HERE / "chosen").runs) == best


@pytest.mark.parametrize("name", ["tuned", "readings", "printed"])
def test_every_run_of_the_papers_has_the_margin_recipe(name):
    experiment = Experiment(HERE / name)
    assert {run_settings(experiment.given(*run)).recipe for run in experiment.runs} == {"margin"}


@pytest.mark.parametrize("name", ["tuned", "readings"])
def test_every_tuned_result_had_the_whole_search_and_stopped_by_itself(name):
    experiment = Experiment(HERE / name)
    for row in experiment.results():
        assert len(experiment.trials(dataset=row["dataset"], run=row["run"])) == search.TRIALS
        assert row["epochs"] < experiment.params["defaults"]["epochs"]


@pytest.mark.parametrize(
    ("best", "found"),
    [
        ({"margin": 4, "lr": 0.1}, {"margin": 4, "lr": 0.1}),
        ({"margin": 0.25, "rho": 0.1, "lr": 0.1}, {"margin": 0.25, "rho": 0.1, "lr": 0.1}),
        ({"margin": 0.5, "rho": 5, "lr": 0.1}, {"margin": 0.5, "rho": 0.9, "lr": 0.1}),
    ],
)
def test_the_search_finds_a_peak_in_the_same_number_of_distinct_trials(best, found):
    tried = []

    def trial(point):
        tried.append(tuple(point.values()))
        return -sum(abs(math.log(point[key] / best[key])) for key in point)

    defaults = {
        key: value for key, value in {"margin": 0.5, "rho": 0.3, "lr": 0.1}.items() if key in best
    }
    assert search.search(defaults | {"dim": 100}, trial) == found
    assert len(set(tried)) == len(tried) == search.TRIALS


def test_a_figure_or_a_gain_that_falls_short_is_marked(monkeypatch):
    hits = {"tuned": {"old": [0.49, 0.5, 0.51], "new": [0.52] * 3}, "printed": {"new": [0.3]}}

    def results(name):
        runs = hits.get(name, {}).items()
        return [{"dataset": "fb15k", "run": k, "hits_at_10": x} for k, v in runs for x in v]

    monkeypatch.setattr(comparison, "results", results)
    rows = {"Old": {"paper": [40]}, "New": {"paper": [50], "main": True}}
    columns = [["Hits", "fb15k", "hits_at_10"]]
    text = comparison.comparison({"title": "", "columns": columns, "rows": rows})
    cells = [line.split("|")[2].strip() for line in text.splitlines() if line.startswith("|")]
    assert cells[2:] == ["40.0", "50.0", "50.0", "30.0▼", "52.0", "+10.0", "+2.0 ± 1.0"]
    assert "does not reproduce in: Hits" in text


@pytest.mark.parametrize(
    ("sds", "text"),
    [((0.3, 0.4), "+2.0 ± 0.5"), ((0.5, math.nan), "+2.0 (± 0.5)"), ((math.nan, 0.4), "+2.0")],
)
def test_a_spread_is_in_brackets_if_the_baseline_has_one_seed(sds, text):
    assert str(comparison.Gain(2, *sds)) == text


def test_an_experiment_tunes_once_and_another_starts_from_its_winner(tmp_path, monkeypatch):
    monkeypatch.setattr(running, "graph_of", lambda _: towns())
    monkeypatch.setattr(running, "CACHE", tmp_path)
    defaults = {"recipe": "margin", "dim": 8, "epochs": 40}
    params = {
        "first": {
            "split": "test",
            "start": "search",
            "defaults": defaults,
            "runs": {"x": ["transet"]},
        },
        "second": {
            "split": "valid",
            "start": "first",
            "runs": {"x": {"0.5": {"model": "transet", "rho": 0.5}}},
        },
    }
    for name, content in params.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "params.yaml").write_text(json.dumps(content))
    first, second = (Experiment(tmp_path / name, "cpu") for name in params)
    for seed in (0, 1, 0):
        first.make("x", "transet", seed)
    second.make("x", "0.5", 0)

    winner = max(trials := first.trials(), key=lambda row: row["valid"])
    assert len(trials) == search.TRIALS and [row["seed"] for row in first.results()] == [0, 1]
    values = second.values("x", "0.5")
    assert (values["margin"], values["lr"], values["rho"]) == (winner["margin"], winner["lr"], 0.5)
    assert second.results(run="0.5")[0]["hits_at_10"] > 0.2  # a blind guess has 0.07

    kept = first.vectors("x", "transet")
    (tmp_path / "first-x-transet.npy").unlink()
    assert (first.vectors("x", "transet") == kept).all()


def test_a_run_that_was_stopped_goes_on_to_the_same_result(tmp_path, monkeypatch, capsys):
    def write_and_stop(checkpoint, snapshot):
        checkpoint.write(snapshot())
        raise KeyboardInterrupt

    monkeypatch.setattr(running, "graph_of", lambda _: towns())
    monkeypatch.setattr(running, "CACHE", tmp_path)
    params = {"split": "test", "defaults": {"dim": 8, "epochs": 4}, "runs": {"x": ["transe"]}}
    (tmp_path / "params.yaml").write_text(json.dumps(params))
    experiment = Experiment(tmp_path, "cpu")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Checkpoint, "offer", write_and_stop)
        experiment.make("x", "transe", 0)

    def result():
        (tmp_path / "results.csv").unlink(missing_ok=True)
        experiment.make("x", "transe", 0)
        return experiment.results()

    assert result() == result()  # the first is resumed, and the second starts afresh
    assert capsys.readouterr().err.count("Resuming after epoch 1.") == 1
    assert not [*tmp_path.glob("*.safetensors")]
