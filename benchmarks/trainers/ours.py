"""transkg, with its own choice of when to compile."""

from pathlib import Path

import numpy as np

from common import age, timed
from trainers.peer import QUALITY_TRIPLES
from transkg.devices import pick_device
from transkg.evaluation.ranking import rank
from transkg.graph.graph import Graph
from transkg.graph.holdout import shuffled
from transkg.graph.index import TripleIndex
from transkg.processes import keep_freed_memory
from transkg.scoring.heads import ProductHead
from transkg.scoring.scorer import Scorer
from transkg.settings.parts import model_class
from transkg.settings.resolve import exact_settings
from transkg.training.fit import mined_features
from transkg.training.step import TrainStep

RANKED_PAIRS = 10**9  # triples × entities; a larger test set is timed on a sample


def _new_step(graph, values):
    keep_freed_memory()  # as a real training does
    settings = exact_settings(values)
    model = model_class(settings.source)(graph, settings, pick_device(settings.device))
    model.initialise()
    if settings.neighbourhood != "loss":
        return TrainStep(Scorer(model))
    strength = 1.0 if settings.neighbour_weight is None else settings.neighbour_weight
    return TrainStep(Scorer(model, mined_features(model), ProductHead(strength)))


def in_turns(folder, runs):
    """Mean epochs of runs that take turns, so that a busy machine slows all of them alike."""
    graph = Graph.load(Path(folder))
    steps = [_new_step(graph, values) for values in runs]
    numbers = range(steps[0].model.settings.epochs)
    seconds = [[timed(step.epoch, number)[0] for step in steps] for number in numbers]
    return {"epochs": np.mean(seconds[1:], axis=0).tolist()}


def trial(folder, values, limit, compare_at):
    """The first epoch, which holds the compiling, counts as start-up."""
    step = _new_step(graph := Graph.load(Path(folder)), values)
    model, settings = step.model, step.model.settings
    step.epoch(0)
    start, epochs, figures = age(), [], {}
    test, known = shuffled(graph, "test"), TripleIndex(graph, graph.known)

    def hits(triples):
        return float(np.mean(rank(Scorer(model), triples, known).filtered <= 10))

    for epoch in range(1, settings.epochs + 1):
        if epoch == compare_at:
            figures["hits"] = hits(test[:QUALITY_TRIPLES])
        if epoch == settings.epochs or (sum(epochs) > limit and epoch >= compare_at):
            break
        epochs.append(timed(step.epoch, epoch)[0])
    sample = test[: RANKED_PAIRS // len(graph.entities)]
    seconds, last_hits = timed(hits, sample)
    return figures | {
        "start": start - epochs[0],
        "epoch": float(np.mean(epochs)),
        "epochs": 1 + len(epochs),
        "ranking": seconds * len(test) / len(sample),
        "last_hits": last_hits,
    }
