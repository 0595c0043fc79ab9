"""Training from start to finish: epochs, early stopping, and what is fitted afterwards."""

import gc
import math
from collections.abc import Callable
from typing import NamedTuple

import torch

from transkg.devices import pick_device
from transkg.errors import InputError
from transkg.evaluation.holdout import fitting_part
from transkg.graph.graph import Graph
from transkg.graph.rules import mine_rules
from transkg.models import model_class
from transkg.models.adjustments.neighbourhood import Neighbourhood, mine
from transkg.models.base import Model, Weights
from transkg.models.embedding import Embedding
from transkg.progress import bar
from transkg.settings.run import RunSettings
from transkg.training.adversarial import AdversarialRecipe
from transkg.training.margin import MarginRecipe
from transkg.training.memory import check_memory
from transkg.training.recipe import Recipe
from transkg.training.softmax import SoftmaxRecipe
from transkg.training.validation import Validator
from transkg.training.weighing import fit_evidence

RECIPES: dict[str, Callable[[Embedding], Recipe]] = {
    "margin": MarginRecipe,
    "adversarial": AdversarialRecipe,
    "softmax": SoftmaxRecipe,
}


class Epoch(NamedTuple):
    epoch: int
    loss: float
    lr: float
    valid: float | None  # the `stop_on` figure, at epochs that are checked


Watcher = Callable[[Model, Epoch], None]  # called whenever a check is due; it may raise


def needs_valid(settings: RunSettings) -> bool:
    learns = issubclass(model_class(settings.model), Embedding)
    return settings.evidence or (learns and (settings.patience > 0 or _chooses_strength(settings)))


def _chooses_strength(settings: RunSettings) -> bool:
    return settings.neighbourhood == "scoring" and settings.neighbour_weight is None


def train(
    graph: Graph, settings: RunSettings, watch: Watcher | None = None
) -> tuple[Model, list[Epoch]]:
    device = pick_device(settings.device)
    check_memory(graph, settings, device)
    model = model_class(settings.model)(graph, settings, device)
    history = _embed(model, watch) if isinstance(model, Embedding) else []
    if settings.evidence:
        rules = mine_rules(graph, model.links, settings.path_length)
        model.weights |= fit_evidence(model, rules, fitting_part(model)).tables()
    return model, history


def _embed(model: Embedding, watch: Watcher | None) -> list[Epoch]:
    graph, settings = model.graph, model.settings
    validator = Validator(model) if needs_valid(settings) and len(graph.parts["valid"]) else None

    if settings.neighbourhood != "none":
        strength = 1.0 if settings.neighbour_weight is None else settings.neighbour_weight
        found = mine(graph) | {"strength": torch.tensor(strength)}
        model.weights |= {name: table.to(model.device) for name, table in found.items()}
    history = descend(model, validator if settings.patience else None, watch)
    if model.weights["entity"].nbytes > 2**26:
        gc.collect()  # a recipe refers to itself, and its tables would linger
    if validator and _chooses_strength(settings):
        model.weights["strength"].fill_(validator.best_strength())
    return history


def descend(model: Embedding, validator: Validator | None, watch: Watcher | None) -> list[Epoch]:
    """Run the epochs. With a validator, slow down and then stop when valid stalls; keep the best."""
    settings, history = model.settings, []
    recipe = RECIPES[settings.recipe](model)
    lr, best, stalls = settings.lr, -math.inf, 0
    best_weights: Weights = {}
    trained_with = Neighbourhood.in_loss(model)
    with bar(settings.model, settings.epochs, " epochs") as progress:
        for epoch in range(1, settings.epochs + 1):
            loss, score = recipe.epoch(epoch - 1), None
            due = epoch % settings.check_every == 0 or epoch == settings.epochs
            if not math.isfinite(loss) or (due and not _sound(model.weights)):
                raise InputError(
                    f"{settings.model} diverged in epoch {epoch}; lower `lr` ({settings.lr})"
                )
            if validator and due:
                (score,) = validator.scores([trained_with])
                progress.set_postfix({f"valid {settings.stop_on}": score}, refresh=False)
            history.append(Epoch(epoch, loss, lr, score))
            progress.update()
            if watch and due:
                watch(model, history[-1])

            if score is None:
                continue
            stalls = 0 if score > best + settings.min_gain else stalls + 1
            if score > best:
                best = score
                best_weights.clear()  # first, so that there are never two copies
                best_weights |= {name: table.clone() for name, table in model.weights.items()}
            if stalls == settings.patience:
                break
            if stalls:
                lr *= settings.lr_decay
                recipe.lr.fill_(lr)
    model.weights |= best_weights
    return history


def _sound(weights: Weights) -> bool:
    """Finite, and small enough for distances to be."""
    return all(table.float().norm().square().isfinite() for table in weights.values())
