"""From a graph and settings to a finished scorer: the model, head, re-ranker and calibrator in turn."""

import gc
from collections.abc import Iterator
from dataclasses import replace
from importlib.metadata import PackageNotFoundError, version
from itertools import chain

import numpy as np
import torch

from transkg.devices import device_name, pick_device
from transkg.graph.graph import Graph
from transkg.graph.holdout import shuffled
from transkg.models.base.embedding import Embedding
from transkg.models.base.model import Model
from transkg.processes import keep_freed_memory
from transkg.progress import notice
from transkg.scoring.feature import Feature
from transkg.scoring.heads import ProductHead
from transkg.scoring.scorer import Scorer
from transkg.settings.parts import model_class, part_class
from transkg.settings.run import RunSettings
from transkg.store.run import Run, for_use
from transkg.training.checkpoint import Checkpoint
from transkg.training.fit_calibrator import with_calibrator
from transkg.training.fit_head import with_linear_head, with_product_head
from transkg.training.fit_reranker import with_reranker
from transkg.training.held_out import HeldOut, from_valid
from transkg.training.memory import check_memory
from transkg.training.trainer import Callback, Epoch, Trainer
from transkg.training.validation import Validator

LIBRARIES = ("transkg", "torch", "numpy", "scipy")

Start = tuple[np.ndarray, np.ndarray]  # (n,) entities, and their (n, size) vectors to start from


@torch.inference_mode(False)
def fit(
    graph: Graph,
    settings: RunSettings,
    checkpoint: Checkpoint | None = None,
    start: Start | None = None,
) -> Run:
    if settings.device == "auto" and settings.learns:
        device = device_name(pick_device("auto"))
        notice(f"Training {settings.model} with seed {settings.seed} on the device: {device}.")
    scorer, history = fit_uncalibrated(graph, settings, None, checkpoint, start)
    scorer = with_calibrator(scorer)
    if (served := for_use(settings)) is not settings:
        scorer = scorer.with_model(scorer.model.but(settings=served))
    made_with = {"device": device_name(scorer.model.device)}
    return Run(scorer, settings.in_use(), history, made_with | {x: _version(x) for x in LIBRARIES})


def fit_uncalibrated(
    graph: Graph,
    settings: RunSettings,
    callback: Callback | None = None,
    checkpoint: Checkpoint | None = None,
    start: Start | None = None,
) -> tuple[Scorer, list[Epoch]]:
    """All that decides the ranks, which is all that a sweep needs."""
    keep_freed_memory()
    scorer, history = _trained(graph, settings, callback, checkpoint, start)
    if settings.evidence:
        scorer = with_linear_head(Scorer(scorer.model, mined_features(scorer.model)))
        if settings.shortlist:
            scorer = with_reranker(scorer, chain(from_valid(scorer), _from_train(scorer, start)))
    return scorer, history


def _from_train(scorer: Scorer, start: Start | None) -> Iterator[HeldOut]:
    """The share `hidden` of train, with a second model that is trained without it."""
    graph, settings = scorer.graph, scorer.model.settings
    triples = shuffled(graph, "train")
    if count := int(settings.hidden * len(triples)):
        rest = replace(graph, splits=graph.splits | {"train": triples[count:]})
        model = _trained(rest, settings, start=start)[0].model
        yield HeldOut(
            Scorer(model, mined_features(model), scorer.head), triples[:count], scorer.index
        )


def _trained(
    graph: Graph,
    settings: RunSettings,
    callback: Callback | None = None,
    checkpoint: Checkpoint | None = None,
    start: Start | None = None,
) -> tuple[Scorer, list[Epoch]]:
    """The model, with TransRFT's ω if it has that."""
    model: Model = model_class(settings.source)(graph, settings, pick_device(settings.device))
    check_memory(model)
    model.initialise()
    if start and isinstance(model, Embedding):
        model.start_from(*start)
    scorer, history = Scorer(model), []
    if settings.neighbourhood != "none":
        strength = 1.0 if settings.neighbour_weight is None else settings.neighbour_weight
        scorer = Scorer(model, mined_features(model), ProductHead(strength))

    if settings.learns:
        has_valid = needs_valid(settings) and len(graph.splits["valid"])
        validator = Validator(graph, settings) if has_valid else None
        in_loss = scorer if settings.neighbourhood == "loss" else Scorer(model)
        history = Trainer(in_loss, validator if settings.patience else None).run(
            callback, checkpoint
        )
        if model.weights["entity"].nbytes > 2**26:
            gc.collect()  # a step refers to itself, and its optimiser's tables would linger
        if validator and _chooses_strength(settings):
            scorer = with_product_head(scorer, validator)
    return scorer, history


def mined_features(model: Model) -> tuple[Feature, ...]:
    settings = model.settings
    classes = [part_class("feature", name) for name in settings.feature_names]
    features = tuple(each(model, each.mine(model.graph, model.index, settings)) for each in classes)
    for feature in features:
        feature.check(model.index, model.graph.train[:100])
    return features


def _version(library: str) -> str:
    try:
        return version(library)
    except PackageNotFoundError:  # as when `make gpu` runs the checkout
        return "not installed"


def needs_valid(settings: RunSettings) -> bool:
    chooses = settings.patience > 0 or _chooses_strength(settings)
    return settings.evidence or (settings.learns and chooses)


def _chooses_strength(settings: RunSettings) -> bool:
    return settings.neighbourhood == "scoring" and settings.neighbour_weight is None
