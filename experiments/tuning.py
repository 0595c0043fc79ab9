"""Four short trials for each model on FB15K, by `transkg sweep`, which never sees test."""

import csv
import json
import shutil
import subprocess

from experiments.running import HERE, chosen
from transkg.settings.params import read_params

FOLDER = HERE / "tuning"
# Of each model's default margin. `lr` is not searched: a long run halves it whenever valid stalls,
# and in a short trial a lower one only passes for a better margin.
SHARES = (0.25, 0.5, 1, 2)


def run(_, wanted, missing):
    params = read_params(FOLDER / "params.yaml")
    for model in chosen(params.models, wanted):
        if missing and (FOLDER / f"{model}.csv").exists():
            continue
        space = {"margin": [share * params.runs["fb15k", model].margin for share in SHARES]}
        (FOLDER / "sweeps").mkdir(exist_ok=True)
        (FOLDER / "sweeps/space.yaml").write_text(json.dumps(space))
        command = f"transkg sweep sweeps/space.yaml --dataset fb15k --model {model} --no-prune"
        subprocess.run(command.split(), cwd=FOLDER, check=True)
        tables = FOLDER.glob(f"sweeps/fb15k-{model}-*/trials.csv")
        shutil.copy(max(tables, key=lambda path: path.stat().st_mtime), FOLDER / f"{model}.csv")


def trials():
    """By model: each trial's margin and valid MRR, best first."""
    tables = {path.stem: path.read_text().splitlines() for path in sorted(FOLDER.glob("*.csv"))}
    return {
        model: [(float(row["margin"]), row["valid"] or "failed") for row in csv.DictReader(lines)]
        for model, lines in tables.items()
    }
