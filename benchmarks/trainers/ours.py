"""transkg, with its own choice of when to compile."""

from pathlib import Path

import numpy as np

from common import age, timed
from trainers.peer import QUALITY_TRIPLES
from transkg.devices import pick_device
from transkg.evaluation.holdout import shuffled
from transkg.evaluation.ranking import rank
from transkg.graph.graph import Graph
from transkg.models import model_class
from transkg.models.index import FactIndex
from transkg.settings.run import RunSettings
from transkg.training.descent import RECIPES

RANKED_PAIRS = 10**9  # triples × entities; a larger test set is timed on a sample


def _new_recipe(graph, values):
    settings = RunSettings.parse(values)
    model = model_class(settings.model)(graph, settings, pick_device(settings.device))
    return RECIPES[settings.recipe](model)


def in_turns(folder, runs):
    """Mean epochs of runs that take turns, so that a busy machine slows all of them alike."""
    graph = Graph.load(Path(folder))
    recipes = [_new_recipe(graph, values) for values in runs]
    numbers = range(recipes[0].settings.epochs)
    seconds = [[timed(recipe.epoch, number)[0] for recipe in recipes] for number in numbers]
    return {"epochs": np.mean(seconds[1:], axis=0).tolist()}


def trial(folder, values, limit, compare_at):
    """The first epoch, which holds the compiling, counts as start-up."""
    recipe = _new_recipe(graph := Graph.load(Path(folder)), values)
    model, settings = recipe.model, recipe.settings
    recipe.epoch(0)
    start, epochs, figures = age(), [], {}
    test, known = shuffled(model, "test"), FactIndex(graph, graph.known, model.device)

    def hits(triples):
        return float(np.mean(rank(model, triples, known)[0].filtered <= 10))

    for epoch in range(1, settings.epochs + 1):
        if epoch == compare_at:
            figures["hits"] = hits(test[:QUALITY_TRIPLES])
        if epoch == settings.epochs or (sum(epochs) > limit and epoch >= compare_at):
            break
        epochs.append(timed(recipe.epoch, epoch)[0])
    sample = test[: RANKED_PAIRS // len(graph.entities)]
    seconds, last_hits = timed(hits, sample)
    return figures | {
        "start": start - epochs[0],
        "epoch": float(np.mean(epochs)),
        "epochs": 1 + len(epochs),
        "ranking": seconds * len(test) / len(sample),
        "last_hits": last_hits,
    }
