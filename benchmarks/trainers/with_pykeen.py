"""PyKEEN, without the regularisers that the work does not ask for."""

import logging
import math
import warnings
from contextlib import suppress
from pathlib import Path

import torch
from pykeen import losses, models
from pykeen.evaluation import RankBasedEvaluator
from pykeen.training import SLCWATrainingLoop, TrainingCallback
from pykeen.triples import CoreTriplesFactory

from trainers.peer import SGD_LR, Clock, Enough, ranking
from transkg.graph.graph import Graph

logging.disable(logging.WARNING)
warnings.filterwarnings("ignore", "'pin_memory'")


def model_and_options(values):
    norm = {"scoring_fct_norm": values.get("norm")}
    return {
        "transe": (models.TransE, norm),
        "transh": (models.TransH, norm),
        "transr": (models.TransR, norm | {"relation_dim": values["dim"]}),
        "transd": (models.TransD, {}),
        "unstructured": (models.UM, norm),
        "se": (models.SE, norm),
        "ntn": (models.NTN, {"num_slices": values.get("slices")}),
        "distmult": (models.DistMult, {}),
        "complex": (models.ComplEx, {}),
        "rotate": (models.RotatE, {}),
    }[values["model"]]


def factory(graph, split, inverse=False):
    triples = torch.from_numpy(graph.splits[split]).long()
    return CoreTriplesFactory(triples, len(graph.entities), len(graph.relations), inverse)


def train(graph, values, after_batch):
    """Until the epochs end or `after_batch(model)` raises Enough."""
    loss = {
        "margin": lambda: losses.MarginRankingLoss(values["margin"], reduction="sum"),
        "adversarial": lambda: losses.NSSALoss(values["margin"], values["temperature"]),
        "softmax": losses.CrossEntropyLoss,
    }[values["recipe"]]()
    triples, (kind, options) = factory(graph, "train"), model_and_options(values)
    model = kind(
        triples_factory=triples, embedding_dim=values["dim"], loss=loss, random_seed=0, **options
    )
    for part in model.to(values["device"]).modules():
        if hasattr(part, "regularizer"):
            part.regularizer = None
    model.weight_regularizers = torch.nn.ModuleList()
    if values["optimiser"] == "sgd":
        optimiser = torch.optim.SGD(model.parameters(), SGD_LR)
    else:
        optimiser = torch.optim.Adagrad(model.parameters(), values["lr"])

    class AfterBatch(TrainingCallback):
        def post_batch(self, **_):
            after_batch(model)

    loop = SLCWATrainingLoop(
        model=model,
        triples_factory=triples,
        optimizer=optimiser,
        negative_sampler_kwargs={"num_negs_per_pos": values["negatives"]},
        automatic_memory_optimization=False,
    )
    with suppress(Enough):
        loop.train(
            triples, values["epochs"], values["batch_size"], callbacks=AfterBatch(), use_tqdm=False
        )
    return model


def metric(model, graph, triples, size, name="hits@10"):
    known = torch.from_numpy(graph.known).long()
    options = {"batch_size": size, "additional_filter_triples": known, "use_tqdm": False}
    result = RankBasedEvaluator().evaluate(model, triples, **options)
    return result.get_metric(f"both.realistic.{name}")


def trial(folder, values, limit):
    graph = Graph.load(Path(folder))
    clock = Clock(math.ceil(len(graph.train) / values["batch_size"]), limit)
    model = train(graph, values, lambda _: clock.tick())
    return clock.figures() | ranking(lambda *some: metric(model, graph, *some), graph, limit)
