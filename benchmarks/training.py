"""Training and ranking beside PyKEEN, on the same work and in the same run.

    python benchmarks/training.py [--dataset fb15k] [--epochs 200] [--device cpu]

The trainers take turns, epoch by epoch, so that a busy machine slows all of them alike.
"""

import argparse
import logging
import time
from collections import defaultdict

import numpy as np
import pykeen
import torch
from pykeen.evaluation import RankBasedEvaluator
from pykeen.losses import MarginRankingLoss
from pykeen.models import TransE
from pykeen.training import SLCWATrainingLoop, TrainingCallback
from pykeen.triples import CoreTriplesFactory

from common import hardware, timed
from transkg.devices import pick_device
from transkg.evaluation.ranking import rank
from transkg.models import model_class
from transkg.models.index import FactIndex
from transkg.report.tables import markdown
from transkg.settings.catalogue import run_settings
from transkg.sources.builder import GraphBuilder
from transkg.sources.public import READERS
from transkg.training.margin import MarginRecipe

WORK = {"dim": 100, "batch_size": 4800, "lr": 0.005, "margin": 0.5, "norm": 2, "sampler": "uniform"}
RUNS = {
    "TransE": {"model": "transe"},
    "TransH": {"model": "transh"},
    "TransET": {"model": "transet"},
    "TransET, typed negatives": {"model": "transet", "sampler": "typed"},
    "TransRFT": {"model": "transrft"},
}
PEER = "PyKEEN TransE"


def our_recipe(graph, values, device):
    """A trainer whose code is already compiled, and how long that took."""
    settings = run_settings(WORK | values | {"compile": "always"})

    def new():
        return MarginRecipe(model_class(settings.model)(graph, settings, device))

    return new(), timed(new().epoch, 0)[0]


def train_in_turns(graph, recipes, epochs, device):
    """PyKEEN's model, and everyone's seconds per epoch."""
    seconds = defaultdict(list)

    class OurTurn(TrainingCallback):
        start = None

        def pre_batch(self, **_):
            self.start = self.start or time.perf_counter()  # its set-up is not counted

        def post_epoch(self, epoch, **_):
            seconds[PEER].append(time.perf_counter() - self.start)
            for name, recipe in recipes.items():
                seconds[name].append(timed(recipe.epoch, epoch - 1)[0])
            self.start = time.perf_counter()

    train = CoreTriplesFactory(
        torch.from_numpy(graph.train).long(), len(graph.entities), len(graph.relations)
    )
    loss = MarginRankingLoss(margin=WORK["margin"], reduction="sum")
    model = TransE(
        triples_factory=train,
        embedding_dim=WORK["dim"],
        scoring_fct_norm=2,
        loss=loss,
        random_seed=0,
    )
    optimiser = torch.optim.SGD(model.to(device).parameters(), lr=WORK["lr"])
    loop = SLCWATrainingLoop(
        model=model, triples_factory=train, optimizer=optimiser, automatic_memory_optimization=False
    )
    loop.train(train, epochs, WORK["batch_size"], callbacks=OurTurn(), use_tqdm=False)
    return model, seconds


def rank_ours(model):
    known = FactIndex(model.graph, model.graph.known, model.device)
    return np.mean(rank(model, model.facts("test"), known)[0].filtered <= 10)


def rank_theirs(model, graph):
    """Seconds and Hits@10, at the batch size that is fastest on a sample."""
    test, known = (torch.from_numpy(facts).long() for facts in (graph.parts["test"], graph.known))

    def evaluate(facts, size):
        options = {"batch_size": size, "additional_filter_triples": known, "use_tqdm": False}
        return timed(RankBasedEvaluator().evaluate, model, facts, **options)

    seconds, result = evaluate(
        test, min((1, 4, 16, 64, 256), key=lambda size: evaluate(test[:512], size)[0])
    )
    return seconds, result.get_metric("both.realistic.hits@10")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", default="fb15k", choices=sorted(set(READERS) - {"dbpedia"}))
    parser.add_argument("--epochs", default=200, type=int)
    parser.add_argument("--device", default="cpu", type=pick_device)
    options = parser.parse_args()
    logging.getLogger("pykeen").setLevel(logging.ERROR)

    READERS[options.dataset](builder := GraphBuilder())
    graph = builder.build()
    ready = {name: our_recipe(graph, values, options.device) for name, values in RUNS.items()}
    recipes = {name: recipe for name, (recipe, _) in ready.items()}
    peer, seconds = train_in_turns(graph, recipes, options.epochs, options.device)
    epoch = {name: np.mean(each) for name, each in seconds.items()}
    ranking = {name: timed(rank_ours, recipe.model) for name, recipe in recipes.items()}
    ranking[PEER] = rank_theirs(peer, graph)

    rows = [
        [
            name,
            f"{1000 * epoch[name]:.0f} ms",
            f"{epoch[PEER] / epoch[name]:.1f}x",
            f"{epoch[name] / epoch['TransE']:.2f}",
            f"{ready[name][1]:.0f} s" if name in ready else "",
            f"{ranking[name][0]:.1f} s",
            f"{ranking[PEER][0] / ranking[name][0]:.1f}x",
            f"{ranking[name][1]:.3f}",
        ]
        for name in (PEER, *RUNS)
    ]
    gpu = f", {torch.cuda.get_device_name(options.device)}" if options.device.type == "cuda" else ""
    print(f"{options.dataset}, {options.epochs} epochs; {hardware()}{gpu}")
    print(f"torch {torch.__version__}, PyKEEN {pykeen.get_version()}\n")
    print(
        markdown(
            [
                "Trainer",
                "Epoch",
                "Speed-up",
                "To our TransE",
                "Compiling",
                "Ranking",
                "Speed-up",
                "Hits@10",
            ],
            rows,
        )
    )


if __name__ == "__main__":
    main()
