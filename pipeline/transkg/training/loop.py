"""Training from start to finish: the epochs, and what is fitted afterwards."""

import gc

import torch

from transkg.devices import pick_device
from transkg.evaluation.holdout import fitting_part
from transkg.graph.graph import Graph
from transkg.graph.rules import mine_rules
from transkg.models import model_class
from transkg.models.adjustments.neighbourhood import mine
from transkg.models.base import Model
from transkg.models.embedding import Embedding
from transkg.settings.run import RunSettings
from transkg.training.checkpoint import Checkpoint
from transkg.training.descent import Descent, Epoch, Watcher
from transkg.training.memory import check_memory
from transkg.training.validation import Validator
from transkg.training.weighing import fit_evidence


def needs_valid(settings: RunSettings) -> bool:
    learns = issubclass(model_class(settings.model), Embedding)
    return settings.evidence or (learns and (settings.patience > 0 or _chooses_strength(settings)))


def _chooses_strength(settings: RunSettings) -> bool:
    return settings.neighbourhood == "scoring" and settings.neighbour_weight is None


def train(
    graph: Graph,
    settings: RunSettings,
    watch: Watcher | None = None,
    checkpoint: Checkpoint | None = None,
) -> tuple[Model, list[Epoch]]:
    device = pick_device(settings.device)
    check_memory(graph, settings, device)
    model = model_class(settings.model)(graph, settings, device)
    history = _embed(model, watch, checkpoint) if isinstance(model, Embedding) else []
    if settings.evidence:
        rules = mine_rules(graph, model.links, settings.path_length)
        model.weights |= fit_evidence(model, rules, fitting_part(model)).tables()
    return model, history


def _embed(model: Embedding, watch: Watcher | None, checkpoint: Checkpoint | None) -> list[Epoch]:
    graph, settings = model.graph, model.settings
    validator = Validator(model) if needs_valid(settings) and len(graph.parts["valid"]) else None

    if settings.neighbourhood != "none":
        strength = 1.0 if settings.neighbour_weight is None else settings.neighbour_weight
        found = mine(graph) | {"strength": torch.tensor(strength)}
        model.weights |= {name: table.to(model.device) for name, table in found.items()}
    history = Descent(model, validator if settings.patience else None).run(watch, checkpoint)
    if model.weights["entity"].nbytes > 2**26:
        gc.collect()  # a recipe refers to itself, and its tables would linger
    if validator and _chooses_strength(settings):
        model.weights["strength"].fill_(validator.best_strength())
    return history
