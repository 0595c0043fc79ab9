"""Real DVC in a temporary repository: each change re-runs what it affects, and nothing else."""

import csv
import json
import re
import shutil
import statistics
import sys
from contextlib import suppress

import psutil
import pytest

import transkg
from helpers import town_triples
from projects import ROOT, Project, new_project
from transkg.evaluation.metrics import evaluate
from transkg.processes import alive
from transkg.settings.yaml_file import read_yaml

pytestmark = pytest.mark.slow

MODELS = ["transe", "transet"]
SIMPLE = """from transkg.models import Bilinear, Parameter

class SimplE(Bilinear):
    def parameters(self):
        size = 2 * self.settings.dim
        return {"entity": Parameter(size), "relation": Parameter(size)}

    def distance(self, head, relation, tail):
        (h_head, h_tail), (t_head, t_tail) = head.chunk(2, -1), tail.chunk(2, -1)
        r, inverse = relation["relation"].chunk(2, -1)
        return -(h_head * r * t_tail + t_head * inverse * h_tail).sum(-1) / 2
"""


def runs(dataset, *models):
    return {f"{stage}@{dataset}-{model}" for stage in ("train", "evaluate") for model in models}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "a project"
    project = new_project(folder, MODELS)
    assert project.ran() == {"extract@mine", "split@mine", *runs("mine", *MODELS), "report"}
    project.call("git", "add", ".")
    project.call("git", "commit", "-qm", "Train")
    return folder


@pytest.fixture
def project(trained, tmp_path):
    return Project(shutil.copytree(trained, tmp_path / "a project"))


def test_no_change_reruns_nothing_and_the_outputs_are_as_promised(project):
    assert project.ran() == set()
    assert project.call("git", "status", "--porcelain") == ""
    assert {"dvc.lock", "metrics/mine/transet.json"} <= set(
        project.call("git", "ls-files").splitlines()
    )
    assert project.call("dvc", "config", "core.analytics").strip() == "false"
    assert project.call("dvc", "config", "core.check_update").strip() == "false"

    metrics = project.read("metrics/mine/transet.json")
    data = project.read("metrics/mine/data.json")
    assert list(metrics["filtered"]) == ["mr", "mrr", "hits_at_1", "hits_at_3", "hits_at_10"]
    assert metrics["training"] == {
        "epochs": 20,
        "parameters": 8 * (data["entities"] + 2 * data["relations"] + 2),
    }
    assert set(metrics["valid"]) == {"mrr", "quarter_mrr", "accuracy"}
    assert data["triples"] == data["train"] + data["valid"] + data["test"] == len(town_triples())
    assert (
        len((project.folder / "data/mine/split/test.tsv").read_text().splitlines()) == data["test"]
    )
    assert (
        f"{metrics['filtered']['mrr']:.3f}" in (project.folder / "reports/results.md").read_text()
    )
    assert "x:town0" in transkg.load(project.folder / "models/mine/transet").entities
    project.call("dvc", "plots", "show")
    assert "mine-transet" in (project.folder / "dvc_plots/index.html").read_text()


def test_rho_reruns_transet_alone_and_its_old_value_reruns_nothing(project):
    before = project.read("metrics/mine/transet.json")
    assert project.ran("exp", "run", "-S", "rho=0.5") == {*runs("mine", "transet"), "report"}
    assert sorted(json.loads(project.call("dvc", "metrics", "diff", "--json"))) == [
        "metrics.json",
        "metrics/mine/transet.json",
    ]
    columns = next(csv.reader(project.call("dvc", "exp", "show", "--csv").splitlines()))
    start = columns.index("params.rho")
    assert columns[start + 1 : start + 3] == ["mrr.mine.transe", "mrr.mine.transet"]
    assert not any(".json" in each for each in columns[:start])
    mrr = project.read("metrics/mine/transet.json")["filtered"]["mrr"]
    assert project.read("metrics.json")["mrr"]["mine"]["transet"] == mrr
    assert list(json.loads(project.call("dvc", "params", "diff", "--json"))["params.yaml"]) == [
        "rho"
    ]
    kept = "Experiment|rho|.*transet.json:valid.mrr"
    shown = project.call("dvc", "exp", "show", "--drop", ".*", "--keep", kept).split()
    assert {"0.5", "metrics/mine/transet.json:valid.mrr"} <= set(shown)
    assert project.ran("exp", "run", "-S", "rho=0.3") == set()
    assert project.read("metrics/mine/transet.json") == before


@pytest.mark.parametrize("command", ["repro -s", "repro --downstream", "exp run -s"])
def test_a_run_that_skips_configure_cannot_record_another_rho_or_seed(project, command):
    before = (project.folder / "params.yaml").read_bytes()
    for key, value in [("rho", 0.9), ("seed", 1)]:
        change = ["-S", f"{key}={value}"]
        if command.startswith("repro"):
            project.set(key, value)
            change = []
        output = project.call(
            "dvc", *command.split(), "train@mine-transet", *change, succeeds=False
        )
        assert "run-configure-first" in output
        (project.folder / "params.yaml").write_bytes(before)
    assert project.call("dvc", "exp", "list", "--name-only") == ""
    assert project.ran() == set()  # the model that DVC removed comes back from its cache


@pytest.mark.parametrize("rho", ["1", "5e-1", "'0.50'"])
def test_after_configure_one_stage_trains_with_rho_however_it_is_written(project, rho):
    params = project.folder / "params.yaml"
    params.write_text(params.read_text().replace("rho: 0.3", f"rho: {rho}"))
    project.call("dvc", "repro", "configure")
    assert project.ran("repro", "-s", "train@mine-transet") == {"train@mine-transet"}
    settings = project.read("models/mine/transet/model.json")["settings"]
    assert settings["rho"] == float(rho.strip("'"))


def test_a_clone_pulls_the_models_and_reruns_nothing(project, tmp_path):
    project.call("dvc", "remote", "add", "--default", "store", tmp_path / "store")
    project.call("git", "commit", "-qam", "Add a remote")
    project.call("dvc", "push")
    project.call("git", "clone", "-q", ".", tmp_path / "clone")
    (clone := Project(tmp_path / "clone")).call("dvc", "pull")
    assert (clone.folder / "models/mine/transet/model.json").is_file()
    assert clone.ran() == set()


def test_a_project_of_release_0_3_1_runs_with_its_own_files(tmp_path):
    project = new_project(tmp_path / "project", MODELS)
    project.environment["PYTHONPATH"] = str(ROOT / "pipeline")
    sources = read_yaml(project.folder / "params.yaml")["sources"]
    shutil.copy(ROOT / "tests/fixtures/project_0.3.1/params.yaml", project.folder)
    shutil.copy(ROOT / "tests/fixtures/project_0.3.1/dvc.yaml.frozen", project.folder / "dvc.yaml")
    for key, value in {"sources": sources, "datasets": ["mine"], "models": MODELS}.items():
        project.set(key, value)
    project.set("train.defaults.epochs", 5)
    assert project.ran() == {"extract@mine", "split@mine", *runs("mine", *MODELS), "report"}
    project.set("rho", 0.5)
    assert project.ran() == {*runs("mine", "transet"), "report"}


def test_a_temporary_experiment_runs_its_own_copy_of_the_code(project):
    project.append("pipeline/transkg/models/transet.py", "print('the snapshot')\n")
    output = project.call("dvc", "exp", "run", "--temp", "-n", "half", "-S", "rho=0.5")
    assert "the snapshot" in output
    assert "Running stage 'train@mine-transe'" not in output
    changed = json.loads(project.call("dvc", "metrics", "diff", "HEAD", "half", "--json"))
    assert sorted(changed) == ["metrics.json", "metrics/mine/transet.json"]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere each stage imports for itself")
def test_the_stages_of_a_run_import_torch_once_and_leave_no_process(project):
    note = "import os\nopen('imports', 'a').write(f'{os.getpid()} ')\n"
    project.append("pipeline/transkg/devices.py", note)
    project.set("seed", 1)
    assert project.ran() == {*runs("mine", *MODELS), "report"}
    (server,) = map(int, (project.folder / "imports").read_text().split())
    with suppress(psutil.NoSuchProcess):
        psutil.wait_procs([psutil.Process(server)], timeout=2)
    assert not alive(server)


def test_a_temporary_experiment_is_told_how_to_bring_an_untracked_input(project):
    project.append("inputs/more.tsv", "x:town0\tx:twin\tx:town1\n")
    project.set("sources.mine.triples", ["inputs/more.tsv"])
    output = project.call("dvc", "exp", "run", "--temp", succeeds=False)
    assert re.search(r"inputs/more\.tsv does not exist.*only files that git tracks", output)


def test_a_models_setting_or_source_reruns_that_model(project):
    project.set("train.models.transe", {"lr": 1e-05})
    assert project.ran() == {*runs("mine", "transe"), "report"}
    weights = (project.folder / "models/mine/transe/weights.safetensors").read_bytes()
    project.append("pipeline/transkg/models/transe.py", "# a remark\n")
    assert project.ran() == set()
    project.append("pipeline/transkg/models/transe.py", "EDITED = True\n")
    assert project.ran() == runs("mine", "transe")
    assert (project.folder / "models/mine/transe/weights.safetensors").read_bytes() == weights


def test_a_users_own_model_reruns_with_its_file_and_loads_only_when_named(project):
    project.append("my_models.py", SIMPLE)
    project.set("train.models.simple", {"model": "my_models.py:SimplE"})
    project.set("models", [*MODELS, "simple"])
    assert project.ran() == {*runs("mine", "simple"), "report"}
    metrics, data = project.read("metrics/mine/simple.json"), project.read("metrics/mine/data.json")
    assert metrics["training"]["parameters"] == 2 * 8 * (data["entities"] + data["relations"])

    (project.folder / "my_models.py").write_text(SIMPLE.replace("/ 2", "/ 4"))
    assert project.ran() == {*runs("mine", "simple"), "report"}
    assert project.read("metrics/mine/simple.json") != metrics

    predict = "transkg predict models/mine/simple --head x:town0 --relation x:mayor"
    assert "name it with --model" in project.call(*predict.split(), succeeds=False)
    assert "x:town0\tx:mayor\t" in project.call(*predict.split(), "--model", "my_models.py:SimplE")


def test_an_upgraded_library_reruns_the_stages_that_import_it(project, tmp_path):
    (installed := tmp_path / "site/torch-99.0.dist-info").mkdir(parents=True)
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: torch\nVersion: 99.0+cpu\n")
    project.environment["PYTHONPATH"] = str(installed.parent)
    assert project.ran() == runs("mine", *MODELS)
    assert project.read("data/settings/mine/train-transe.json")["libraries"]["torch"] == "99.0"
    assert "rdflib" in project.read("data/settings/mine/extract.json")["libraries"]


def test_an_evaluation_setting_reruns_evaluation_only(project):
    project.set("evaluate.hits_at", [5, 10])
    assert project.ran() == {"evaluate@mine-transe", "evaluate@mine-transet", "report"}
    assert "hits_at_5" in project.read("metrics/mine/transe.json")["filtered"]


def test_a_new_model_runs_alone_and_a_dropped_one_leaves_the_report(project):
    project.set("train.models.l1", {"model": "transet", "norm": 1})
    project.set("models", ["transet", "l1"])
    assert project.ran() == {*runs("mine", "l1"), "report"}
    assert "transe " not in (project.folder / "reports/results.md").read_text()


def test_a_new_dataset_or_a_changed_input_reruns_that_dataset(project):
    project.set("models", ["transe"])
    project.set("sources.ready", {"splits": "inputs/ready"})
    shutil.copytree(project.folder / "data/mine/split", project.folder / "inputs/ready")
    project.set("datasets", ["mine", "ready"])
    everything = {"extract@ready", "split@ready", *runs("ready", "transe"), "report"}
    assert project.ran() == everything
    project.append("inputs/ready/train.tsv", "x:town0\tx:twin\tx:town1\n")
    assert project.ran() == everything


def test_a_split_setting_reruns_from_the_split_onward(project):
    project.set("split.seed", 1)
    assert project.ran() == {"split@mine", *runs("mine", *MODELS), "report"}


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("rho", "high", "rho must be a number from 0 to 1"),
        ("sources.mine.triples", ["gone.nt"], "gone.nt does not exist"),
    ],
)
def test_a_wrong_setting_stops_in_configure(project, key, value, message):
    project.set(key, value)
    output = project.call("dvc", "repro", succeeds=False)
    assert message in output
    assert "failed to reproduce 'configure'" in output
    assert "Traceback" not in output
    assert (project.folder / "models/mine/transet/weights.safetensors").exists()


@pytest.mark.parametrize("name", ["..", "../x; touch ran #", "$(touch ran)"])
def test_a_name_reaches_neither_a_shell_nor_another_folder(project, name):
    project.set("datasets", [name])
    project.set("models", ["inputs"])  # models/../inputs would be deleted, as a stale output
    project.call("dvc", "repro", "train", succeeds=False)
    assert not (project.folder / "ran").exists()
    assert (project.folder / "inputs/schema.ttl").exists()


def test_the_line_that_a_sweep_prints_rebuilds_its_winner(project):
    project.set("models", ["transe"])
    project.append("space.yaml", "lr: [0.00001, 0.05]\nrho: [0.6, 0.7]\nreverse: true")
    project.call("transkg", "sweep", "space.yaml", "--dataset", "mine", "--model", "transet")
    (folder,) = project.folder.glob("sweeps/*")
    project.call("sh", folder / "best.sh")
    best = next(csv.DictReader((folder / "trials.csv").open()))
    last = list(csv.DictReader((project.folder / "models/mine/transet/history.csv").open()))[-1]
    assert float(last["valid"]) == pytest.approx(float(best["valid"]), abs=1e-4)
    assert project.read("models/mine/transet/model.json")["settings"]["rho"] == float(best["rho"])


def test_repeats_give_the_mean_and_spread_over_seeds(project):
    first = project.read("metrics/mine/transe.json")["filtered"]
    ran = project.ran("exp", "run", "-S", "+train.models.transe.repeats=2")
    assert ran == {*runs("mine", "transe"), "report"}
    metrics = project.read("metrics/mine/transe.json")
    second = evaluate(transkg.load(project.folder / "models/mine/transe/repeats/1").scorer, [10])
    both = first["mrr"], second.metrics["filtered"]["mrr"]
    assert metrics["filtered"] == first
    assert metrics["seeds"]["mean"]["mrr"] == pytest.approx(statistics.mean(both), abs=1e-4)
    assert 0 < metrics["seeds"]["sd"]["mrr"] == pytest.approx(statistics.stdev(both), abs=1e-4)
    report = (project.folder / "reports/results.md").read_text()
    assert " ± " in report
    assert re.search(r"transet? over transet? .* to ", report)
