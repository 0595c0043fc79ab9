"""Trials per hour beside PyKEEN's hpo_pipeline: TransE on geo, the same space, every epoch run.

    python benchmarks/sweeps.py

Both choose by TPE and rank all of valid once per trial. Our time is the whole command's, from an
empty compile cache; PyKEEN's leaves out its imports.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from common import TRANSKG, duration, in_new_process, measure, prepare, timed
from figures import publish
from transkg.graph.graph import Graph

EPOCHS, BATCH, OUR_TRIALS, THEIR_TRIALS = 100, 4800, 40, 2
SPACE = {"lr": {"low": 0.001, "high": 0.1, "log": True}, "margin": {"low": 0.1, "high": 2}}


def ours(folder):
    work = {
        "epochs": EPOCHS,
        "batch_size": BATCH,
        "patience": 0,
        "recipe": "margin",
        "check_every": EPOCHS,
        "check_facts": 10**6,
    }
    params = {
        "datasets": ["geo"],
        "models": ["transe"],
        "device": "cpu",
        "train": {"defaults": work},
    }
    (folder / "params.yaml").write_text(json.dumps(params))
    (folder / "space.yaml").write_text(json.dumps(SPACE))
    options = "--dataset", "geo", "--model", "transe", "--trials", OUR_TRIALS, "--no-prune"
    seconds = measure(
        folder, *TRANSKG, "sweep", "space.yaml", *options, cache=folder / "cache"
    ).seconds
    lines = next(folder.glob("sweeps/*/trials.jsonl")).read_text().splitlines()
    return OUR_TRIALS, seconds, max(json.loads(line)["valid"] or 0 for line in lines)


def theirs(folder):
    from pykeen.hpo import hpo_pipeline

    from trainers.with_pykeen import factory

    graph = Graph.load(Path(folder))
    seconds, result = timed(
        hpo_pipeline,
        n_trials=THEIR_TRIALS,
        training=factory(graph, "train"),
        validation=factory(graph, "valid"),
        testing=factory(graph, "test"),
        model="TransE",
        model_kwargs={"embedding_dim": 100, "scoring_fct_norm": 2},
        loss="MarginRanking",
        loss_kwargs={"reduction": "sum"},
        loss_kwargs_ranges={"margin": {"type": float, **SPACE["margin"]}},
        optimizer="SGD",
        optimizer_kwargs_ranges={"lr": {"type": float, **SPACE["lr"]}},
        negative_sampler_kwargs={"num_negs_per_pos": 1},
        training_kwargs={"num_epochs": EPOCHS, "batch_size": BATCH, "use_tqdm": False},
        evaluation_kwargs={"batch_size": 16, "use_tqdm": False},
        metric="both.realistic.inverse_harmonic_mean_rank",
        device="cpu",
    )
    return {"figures": (THEIR_TRIALS, seconds, result.study.best_value)}


def main():
    with TemporaryDirectory() as scratch:
        results = {
            "transkg sweep": ours(Path(scratch)),
            "PyKEEN hpo_pipeline": in_new_process(
                "sweeps", "theirs", folder=prepare("geo", scratch)
            )["figures"],
        }
    rows = [
        [name, str(trials), duration(seconds), f"{3600 * trials / seconds:,.0f}", f"{best:.3f}"]
        for name, (trials, seconds, best) in results.items()
    ]
    publish("sweeps", ["Search", "Trials", "Time", "Trials an hour", "Best valid MRR"], rows)


if __name__ == "__main__":
    main()
