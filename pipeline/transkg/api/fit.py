"""The pipeline's training, on a DataFrame and without DVC."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from transkg.api.trained import TrainedModel
from transkg.api.vectors import starting_vectors
from transkg.errors import InputError
from transkg.graph.graph import Graph
from transkg.graph.negatives import with_false_triples
from transkg.graph.split import TooSparse, hold_out
from transkg.progress import notice
from transkg.settings.data import TableSettings
from transkg.settings.parts import ModelSource
from transkg.settings.resolve import check_layer, run_settings
from transkg.settings.run import RunSettings
from transkg.sources.builder import GraphBuilder
from transkg.sources.notes import in_words
from transkg.sources.reader import Input, Reader
from transkg.sources.usable import check_graph
from transkg.training import fit as training

VALID_SHARE = 0.05


def fit(
    triples: Input,
    model: ModelSource = "transet_plus",
    *,
    valid: Input = None,
    nodes: Input = None,
    relation_types: Input = None,
    entity_types: Input = None,
    init: pd.DataFrame | None = None,
    **settings: Any,
) -> TrainedModel:
    """Train on `triples`: a DataFrame, an (n, 3) array, a list of tuples or a file's path.

    `model` is a built-in model's name, or your own model's class.

    The other tables take the same forms. `nodes` has an id, and any of name, description and type;
    `relation_types` has relation, domain and range; `entity_types` has entity and type. Without
    `valid`, a few triples are held out for early stopping. `init` has entities' vectors to start
    from, as `embeddings` gives them. `settings` are those of params.yaml: a
    run's, and `columns`, `node_columns` and `encoding`.
    """
    for key, value in settings.items():
        if isinstance(value, pd.DataFrame | pd.Series | np.ndarray):
            hint = "; measure a trained model with its `evaluate`" * (key == "test")
            raise InputError(f"fit takes no table named {key!r}{hint}")
    reading = {key: settings.pop(key) for key in TableSettings.model_fields if key in settings}
    run = run_settings(check_layer(settings, "", model) | {"model": model})
    if run.repeats > 1:
        raise InputError("repeats is for the pipeline; call fit once for each seed")
    if unread := sorted({k for k, v in settings.items() if v != "auto"} - run.in_use().keys()):
        notice(f"This run does not read {', '.join(unread)}.")
    reader = Reader(builder := GraphBuilder(), TableSettings.parse(reading))
    reader.triples([(triples, "all")] if valid is None else [(triples, "train"), (valid, "valid")])
    others = (reader.ontology, relation_types), (reader.nodes, nodes), (reader.types, entity_types)
    for read, table in others:
        if table is not None:
            read(table)
    check_graph("triples", graph := builder.build(), builder.notes)
    if skipped := in_words(builder.notes.skipped):
        notice(f"Skipped: {skipped}.")

    if valid is None:
        graph = _with_valid(graph, run)
    start = None
    if init is not None:
        start, dim = starting_vectors(init, graph, run, "dim" in settings)
        run = run_settings(check_layer(settings, "", model) | {"model": model, "dim": dim})
    graph = with_false_triples(graph, np.random.default_rng(0))
    return TrainedModel(training.fit(graph, run, start=start))


def _with_valid(graph: Graph, run: RunSettings) -> Graph:
    triples = graph.splits["all"]
    if training.needs_valid(run):
        share = min(VALID_SHARE, run.check_facts / len(triples))
        try:
            graph = hold_out(graph, {"valid": share})
            notice(
                f"{len(graph.splits['valid']):,} triples are held out as valid. Answers use them, and "
                "`update` trains on them too."
            )
            return graph
        except TooSparse:
            notice("The graph is too sparse to hold triples out, so nothing is chosen on valid.")
    others = {name: each for name, each in graph.splits.items() if name != "all"}
    return replace(graph, splits=others | {"train": triples, "valid": triples[:0]})
