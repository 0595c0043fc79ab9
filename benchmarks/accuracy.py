"""Wall time from a cold start to a filtered MRR of 0.30 on FB15k-237's valid, by an embedding alone.

    python benchmarks/accuracy.py [--patience 20]

PyKEEN has published settings that it ships, and is stopped at `patience` times our time. Our time
includes compiling and a check after each epoch. PyKEEN's leaves out its checks.
"""

import argparse
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from common import age, duration, in_new_process, prepare, timed
from figures import publish
from trainers.peer import Enough
from transkg.graph.graph import Graph
from transkg.graph.holdout import shuffled

TARGET, TRIPLES, CHECKS = 0.30, 2000, 3
OURS = {"model": "distmult", "reverse": True, "lr": 0.3, "n3": 0.05, "negatives": 256}
THEIRS = {
    "PyKEEN: MuRE (Balažević 2019)": "mure/balazevic2019_mure_fb15k237.json",
    "PyKEEN: TuckER (Balažević 2019)": "tucker/balazevic2019_tucker_fb15k237.json",
}


def checked_triples(graph):
    return shuffled(graph, "valid")[-TRIPLES:]


def ours(folder):
    from transkg.evaluation.ranking import rank
    from transkg.settings.resolve import run_settings
    from transkg.training.fit import fit_uncalibrated

    graph, figures = Graph.load(Path(folder)), {}

    def check(scorer, _):
        ranks = rank(scorer, checked_triples(graph), scorer.known).filtered
        figures.update(mrr=float(np.mean(1 / ranks)), time=age())
        if figures["mrr"] >= TARGET:
            raise Enough

    with suppress(Enough):
        fit_uncalibrated(graph, run_settings(OURS | {"check_every": 1, "patience": 0}), check)
    return figures


def theirs(folder, settings, limit):
    from pykeen.pipeline import pipeline
    from pykeen.training import TrainingCallback
    from pykeen.utils import load_configuration

    from trainers import with_pykeen

    graph, figures = Graph.load(Path(folder)), {"checking": 0, "time": 0}

    class Checks(TrainingCallback):
        def post_batch(self, **_):
            now = age() - figures["checking"]
            if now > min(limit, figures["time"] + limit / CHECKS):
                triples = torch.from_numpy(checked_triples(graph)[-TRIPLES // 4 :])
                seconds, mrr = timed(with_pykeen.metric, self.model, graph, triples, 8, "mrr")
                self.model.train()
                figures.update(mrr=mrr, time=now, checking=figures["checking"] + seconds)
                if mrr >= TARGET or now > limit:
                    raise Enough

    given = dict(load_configuration(files("pykeen") / "experiments" / settings)["pipeline"])
    del given["dataset"]
    inverse = given.pop("dataset_kwargs", {}).get("create_inverse_triples", False)
    given["training_kwargs"] |= {"callbacks": Checks(), "use_tqdm": False}
    train, test = with_pykeen.factory(graph, "train", inverse), with_pykeen.factory(graph, "test")
    with suppress(Enough):
        pipeline(training=train, testing=test, random_seed=0, **given)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patience", default=20, type=float)
    patience = parser.parse_args().patience
    with TemporaryDirectory() as scratch:
        folder = prepare("fb15k237", scratch)
        own = in_new_process("accuracy", "ours", Path(scratch, "cache"), folder=folder)
        results, limit = {"transkg: DistMult, softmax": own}, patience * own["time"]
        for name, file in THEIRS.items():
            results[name] = in_new_process(
                "accuracy", "theirs", folder=folder, settings=file, limit=limit
            )
    rows = [[name, duration(x["time"]), f"{x['mrr']:.3f}"] for name, x in results.items()]
    publish("accuracy", ["Model", "Time", "MRR by then"], rows)


if __name__ == "__main__":
    main()
