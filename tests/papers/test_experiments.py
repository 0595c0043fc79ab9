"""The experiments' settings, their results and the page made of them stay in step."""

import json
import shutil
import sys

import pytest

from experiments import page, running, tuning
from projects import ROOT, new_project
from transkg.settings.params import resolve


def test_the_page_is_what_the_results_give():
    assert page.PAGE.read_text(encoding="utf-8") == page.text(), "run `python -m experiments page`"
    assert page.NOT_RUN not in page.text()


@pytest.mark.parametrize("name", ["transet", "transet_dbpedia", "transrft", "rho", "ablations"])
def test_every_tuned_run_has_the_margin_recipe_and_its_models_winner(name):
    trials, params = tuning.trials(), next(iter(running.projects(name).values()))
    runs = resolve(params).runs
    for dataset, run in running.listed(params):
        settings = runs[dataset, run]
        assert (settings.recipe, settings.epochs <= 1000) == ("margin", True)
        assert "printed" in run or settings.margin == trials[settings.model][0][0]


def test_every_cell_of_the_papers_tables_has_a_run_planned():
    planned = {
        (folder.name, dataset, run) for folder, dataset, run, _ in page.all_runs(*page.MEASURED)
    }
    for table in page.PAPERS["tables"]:
        for name, row in table["rows"].items():
            assert len(row["paper"]) == len(page.columns_of(table))
            for run in page.runs_of(name, row).values():
                for _, dataset, _ in page.columns_of(table):
                    assert any((each, dataset, run) in planned for each in table["experiments"])


def test_a_figure_or_a_gain_that_falls_short_is_marked(monkeypatch):
    hits = {"old": 0.5, "new": 0.52, "new_printed": 0.3}
    monkeypatch.setattr(page, "metrics", lambda _, __, run: {"filtered": {"hits_at_10": hits[run]}})
    rows = {"Old": {"paper": [40]}, "New": {"paper": [50], "printed": "new_printed"}}
    columns = [["Hits", "fb15k", "filtered.hits_at_10"]]
    text = page.comparison({"title": "", "experiments": [], "columns": columns, "rows": rows})
    cells = [line.split("|")[2].strip() for line in text.splitlines() if line.startswith("|")]
    assert cells[2:] == ["40.0", "50.0", "50.0", "30.0 ▼", "52.0", "+10.0", "+2.0"]
    assert "does not reproduce in: Hits" in text


def test_a_tuned_run_that_used_all_its_epochs_is_marked(monkeypatch):
    runs = {"transr": 200, "transe": 350, "transet_printed": 1000}
    monkeypatch.setattr(page, "metrics", lambda _, __, run: {"training": {"epochs": runs[run]}})
    assert [run for run in runs if page.cut_short(["transet"], "fb15k", run)] == ["transr"]


@pytest.mark.slow
def test_an_experiment_runs_apart_from_the_checkouts_pipeline(tmp_path):
    project = new_project(tmp_path / "project", ["transe"])
    for name in project.call("git", "-C", ROOT, "ls-files", "experiments", "benchmarks").split():
        (project.folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, project.folder / name)
    (folder := project.folder / "experiments/small").mkdir()
    params = {"datasets": ["mine"], "models": ["transe", "transh"]}
    params |= {"sources": {"mine": {"triples": "../../inputs/my facts.nt"}}}
    params |= {"train": {"datasets": {"mine": {"transh": {"dim": 4, "epochs": 3}}}}}
    (folder / "params.yaml").write_text(json.dumps(params))
    project.call(sys.executable, "-m", "experiments", "small")

    assert "small: mine-transh" in (project.folder / "docs/papers.md").read_text()
    assert "experiments" not in project.call("dvc", "stage", "list", "--all")
    assert "experiments" not in project.call("dvc", "metrics", "show")
    kept = project.call("git", "ls-files", "--others", "--exclude-standard", folder).split()
    names = ["data.json", "params.yaml", "timings.json", "transh.json"]
    assert sorted(name.rpartition("/")[2] for name in kept) == names
