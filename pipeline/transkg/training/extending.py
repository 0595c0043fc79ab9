"""Vectors for new entities: the model's own recipe on their facts, with all else held still."""

import numpy as np
import torch

from transkg.errors import InputError
from transkg.graph.graph import Graph
from transkg.models.base import Model, Rows
from transkg.models.embedding import Embedding, Place
from transkg.training.batches import Dealer
from transkg.training.descent import RECIPES

ROUNDS = 4  # after each, the model's constraints are restored
PASSES = {"margin": 40, "adversarial": 10, "softmax": 4}  # over the facts, in each round


def extended(model: Model, graph: Graph) -> Model:
    """A new model for `graph`, whose entities and train begin with those of the model's own."""
    old, weights = model.graph, {name: table.clone() for name, table in model.weights.items()}
    facts, first = graph.train[len(old.train) :], len(old.entities)
    labels = graph.entities[first:]
    if isinstance(model, Embedding):
        average = weights["entity"].mean(0).expand(len(labels), -1)
        weights["entity"] = torch.cat([weights["entity"], average])
    settings = model.settings.model_copy(update={"compile": "never", "near": 0})
    grown = type(model)(graph, settings, model.device, weights)
    if labels and isinstance(grown, Embedding):
        _settle(grown, facts[facts[:, ::2].max(1) >= first], first)
        if not (vectors := grown.weights["entity"][first:]).isfinite().all():
            raise InputError("the new entities' vectors diverged")
        grown.weights = model.weights | {"entity": torch.cat([model.weights["entity"], vectors])}
    return grown


def _settle(model: Embedding, facts: np.ndarray, first: int) -> None:
    recipe = RECIPES[model.settings.recipe](model)
    repeated = model.ids(facts).repeat(PASSES[model.settings.recipe], 1)
    size = min(len(facts), recipe.dealer.facts_per_batch)
    recipe.dealer = Dealer(repeated, size, model.grouped, recipe.dice)

    def only_the_new(places: dict[str, Place], gradients: Rows) -> None:
        moving = {name: place for name, place in places.items() if place.table == "entity"}
        own = {
            name: gradients[name] * (ids >= first)[..., None] for name, (_, ids) in moving.items()
        }
        recipe.optimiser.apply(moving, own)

    recipe.descend = only_the_new
    for number in range(ROUNDS):
        recipe.epoch(number)
