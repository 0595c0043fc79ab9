"""Wall time from a cold start to a filtered Hits@10 of 0.70 on FB15K's valid, beside PyKEEN.

    python benchmarks/accuracy.py [--patience 13]

Our time includes its checks, and PyKEEN's does not; its time is that of its last check
below the target. PyKEEN is stopped at `patience` times the time
of our first run, or at that of its own best recipe so far.
"""

import argparse
import math
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from common import age, duration, hardware, in_new_process, prepare, timed
from trainers.peer import Enough
from transkg.graph.graph import Graph
from transkg.graph.holdout import shuffled
from transkg.report.tables import markdown
from transkg.settings.resolve import run_settings

TARGET, TRIPLES = 0.70, 1000
QUICK = {"lr": 0.3, "n3": 0.003, "batch_size": 4096, "precision": "bfloat16"}
OURS = {
    "transkg: DistMult, softmax": QUICK | {"model": "distmult"},
    "transkg: rules alone": {"model": "popularity", "evidence": True, "path_length": 1},
    "transkg: TransET+, one epoch": QUICK
    | {"model": "transet_plus", "epochs": 1, "path_length": 1},
}
THEIRS = {  # all with Adam
    "PyKEEN: DistMult, cross-entropy": {"model": "distmult", "negatives": 16, "lr": 0.01},
    "PyKEEN: TransE, self-adversarial": {
        "model": "transe",
        "recipe": "adversarial",
        "norm": 1,
        "negatives": 8,
        "lr": 0.003,
    },
    "PyKEEN: ComplEx, against all entities": {
        "model": "complex",
        "dim": 50,
        "lr": 0.03,
        "batch_size": 512,
    },
}


def checked_triples(graph):
    """From the part of valid that no evidence is fitted on."""
    return shuffled(graph, "valid")[-TRIPLES:]


def ours(folder, values):
    from transkg.evaluation.ranking import rank
    from transkg.graph.index import TripleIndex
    from transkg.training.fit import fit_uncalibrated

    graph, figures = Graph.load(Path(folder)), {}
    known = TripleIndex(graph, graph.known)

    def check(scorer, _=None):
        ranks = rank(scorer, checked_triples(graph), known)
        figures.update(hits=float(np.mean(ranks.filtered <= 10)), time=age())
        if figures["hits"] >= TARGET:
            raise Enough

    settings = run_settings(
        {"epochs": 6, "check_every": 1, "patience": 0, "device": "cpu"} | values
    )
    with suppress(Enough):
        check(fit_uncalibrated(graph, settings, None if settings.evidence else check)[0])
    return figures


def theirs(folder, values, limit):
    from trainers import with_pykeen

    graph, figures = Graph.load(Path(folder)), {"checking": 0, "time": 0}

    def check(model):
        now = age() - figures["checking"]
        if now > min(limit, figures["time"] + max(10, limit / 8)):
            triples = torch.from_numpy(checked_triples(graph))
            seconds, hits = timed(with_pykeen.hits, model, graph, triples, 16)
            model.train()
            figures["checking"] += seconds
            figures.update(hits=hits, time=figures["time"] if hits >= TARGET else now)
            if hits >= TARGET or now > limit:
                raise Enough

    work = {"batch_size": 4096, "epochs": 10_000, "device": "cpu"}
    with_pykeen.train(
        graph,
        run_settings(work | values).model_dump(),
        check,
        adam=True,
        against_all=values["model"] == "complex",
    )
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patience", default=13, type=float)
    patience, results = parser.parse_args().patience, {}
    with TemporaryDirectory() as scratch:
        folder = prepare("fb15k", scratch)
        for name, values in OURS.items():
            cache = Path(scratch, values["model"])
            results[name] = in_new_process("accuracy", "ours", cache, folder=folder, values=values)
        limit = patience * next(iter(results.values()))["time"]
        for name, values in THEIRS.items():
            found = results[name] = in_new_process(
                "accuracy", "theirs", folder=folder, values=values, limit=limit
            )
            limit = min(limit, found["time"] if found["hits"] >= TARGET else math.inf)
    rows = [
        [
            name,
            duration(each["time"]),
            f"{each['hits']:.3f}",
            "yes" if each["hits"] >= TARGET else "no",
        ]
        for name, each in results.items()
    ]
    print(f"{hardware()}\n\n{markdown(['Recipe', 'Time', 'Hits@10', 'Reached'], rows)}")


if __name__ == "__main__":
    main()
