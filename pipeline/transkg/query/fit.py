"""The pipeline's training, on a DataFrame and without DVC."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from transkg.errors import InputError
from transkg.graph.graph import Graph
from transkg.graph.negatives import with_false_facts
from transkg.graph.split import TooSparse, hold_out
from transkg.progress import notice
from transkg.query.frames import label_columns, true_facts
from transkg.query.trained import TrainedModel
from transkg.settings.catalogue import check_layer, in_use, run_settings
from transkg.settings.run import RunSettings
from transkg.sources.builder import GraphBuilder
from transkg.training.calibrating import calibrate
from transkg.training.loop import needs_valid, train

VALID_SHARE = 0.05


def fit(
    frame: pd.DataFrame,
    model: str = "transet",
    *,
    valid: pd.DataFrame | None = None,
    relation_types: pd.DataFrame | None = None,
    entity_types: pd.DataFrame | None = None,
    **settings: Any,
) -> TrainedModel:
    """Train on the facts in `frame`, whose columns are head, relation and tail.

    `settings` are those of params.yaml. Without `valid`, a few facts are held out for early
    stopping. `relation_types` has the columns relation, domain and range; `entity_types` has
    entity and type.
    """
    run = run_settings(check_layer(settings, "", model) | {"model": model})
    if run.repeats > 1:
        raise InputError("repeats is for the pipeline; call fit once for each seed")
    builder = GraphBuilder()
    builder.add_facts("all" if valid is None else "train", *true_facts(frame))
    if frame.empty:
        raise InputError("there are no facts to train on")
    if valid is not None:
        builder.add_facts("valid", *true_facts(valid))
    if relation_types is not None:
        slots = ("domain", "range")
        builder.add_signatures(*label_columns(relation_types, ("relation", *slots), optional=slots))
    if entity_types is not None:
        builder.add_types(*label_columns(entity_types, ("entity", "type")))

    graph, random = builder.build(), np.random.default_rng(0)
    if valid is None:
        graph = _with_valid(graph, run)
    trained, history = train(with_false_facts(graph, random), run)
    calibrate(trained)
    return TrainedModel(trained, in_use(run), history)


def _with_valid(graph: Graph, run: RunSettings) -> Graph:
    facts = graph.parts["all"]
    if needs_valid(run):
        share = min(VALID_SHARE, run.check_facts / len(facts))
        try:
            return hold_out(graph, {"valid": share})
        except TooSparse:
            notice("The graph is too sparse to hold facts out, so nothing is chosen on valid.")
    return replace(graph, parts={"train": facts, "valid": facts[:0]})
