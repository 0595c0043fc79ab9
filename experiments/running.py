"""An experiment is a folder with a params.yaml. It gets the checkout's stages, and runs under DVC."""

import json
import subprocess
import sys
import time
from pathlib import Path

import torch

from benchmarks.common import hardware
from transkg.devices import pick_device
from transkg.settings.params import RUN_DEFAULTS
from transkg.settings.yaml_file import read_yaml
from transkg.writing import whole, write_json, write_text

HERE = Path(__file__).parent
NAMES = sorted(path.parent.name for path in HERE.glob("*/params.yaml"))
RHOS = [step / 10 for step in range(10)]


def stored(path):
    return json.loads(path.read_bytes()) if path.exists() else {}


def projects(name):
    """Folders and their params. `rho` is set only at the top level, so each value has a folder."""
    params = read_yaml(HERE / name / "params.yaml")
    if name == "rho":
        return {HERE / name / str(rho): params | {"rho": rho} for rho in RHOS}
    return {HERE / name: params}


def listed(params):
    """The runs that `train.datasets` names: a paper does not try every model on every dataset."""
    layers = params["train"]["datasets"]
    return [(dataset, run) for dataset in params["datasets"] for run in layers[dataset]]


def chosen(names, wanted):
    if unknown := min(set(wanted) - set(names), default=None):
        sys.exit(f"No run is called {unknown}. There are: {', '.join(names)}")
    return wanted or names


def run(name, wanted, missing):
    for folder, params in projects(name).items():
        prepare(folder, params)
        if folder.name != name:
            write_json(folder / "params.yaml", params)  # JSON is YAML too
        runs = {f"{dataset}-{run}": (dataset, run) for dataset, run in listed(params)}
        for key in chosen(list(runs), wanted):
            if not (missing and (folder / "metrics/{}/{}.json".format(*runs[key])).exists()):
                reproduce(folder, *runs[key], params.get("device", "auto"))


def prepare(folder, params):
    """With a .dvc of its own, the folder is no part of the checkout's pipeline."""
    launcher = "../" * len(folder.relative_to(HERE.parent).parts) + "pipeline/run.py"
    stages = (HERE.parent / "dvc.yaml").read_text().replace("pipeline/run.py", launcher)
    for key in {"rho", "seed"} - params.keys():  # DVC has no default for a key that the file lacks
        stages = stages.replace(f"${{{key}}}", str(getattr(RUN_DEFAULTS, key)))
    settings = (HERE.parent / ".dvc/config").read_text()
    write_text(folder / ".dvc/config", f"{settings}    no_scm = true\n")
    write_text(folder / "dvc.yaml", stages)


def reproduce(folder, dataset, run, device):
    def repro(stage):
        if subprocess.run(["dvc", "repro", stage], cwd=folder).returncode:
            sys.exit(1)

    repro(f"split@{dataset}")
    start, resumed = time.time(), any(folder.glob(f"data/_checkpoints/{dataset}-{run}@*"))
    repro(f"train@{dataset}-{run}")
    seconds = time.time() - start
    if (folder / "models" / dataset / run / "model.json").stat().st_mtime > start:
        # Apart from the metrics, which hold nothing that differs between machines.
        record = {"hardware": machine(device), "seconds": None if resumed else round(seconds)}
        path = folder / "timings.json"
        timings = stored(path)
        with whole(path) as temporary:
            write_json(temporary, dict(sorted((timings | {f"{dataset}-{run}": record}).items())))
    repro(f"evaluate@{dataset}-{run}")


def machine(device):
    if (device := pick_device(device)).type == "cuda":
        return torch.cuda.get_device_name(device)
    threads = torch.get_num_threads()
    return f"{hardware().rpartition(',')[0]}, {threads} thread{'s' * (threads > 1)}"
