"""Goes on training a scorer's model, on a graph that has gained and lost triples."""

from dataclasses import replace

import numpy as np
import torch

from transkg.errors import InputError
from transkg.graph.graph import LABELLED_FALSE, Graph
from transkg.models.base.embedding import Embedding
from transkg.models.base.model import Model
from transkg.progress import bar, notice
from transkg.scoring.heads import LinearHead
from transkg.scoring.network import Network
from transkg.scoring.scorer import Scorer
from transkg.training.step import TrainStep

EPOCHS, LR = 1 / 7, 0.5  # as shares of the run's own
FEWEST_EPOCHS = 3
AGAIN = 5  # further times that an epoch takes a new entity's or relation's triples, if they are few


@torch.inference_mode(False)
def updated(scorer: Scorer, graph: Graph, removed: np.ndarray, epochs: int) -> Scorer:
    """For a `graph` whose entities and relations begin with the scorer's, less the `removed`.

    The model trained for `epochs` at first. Rules are mined again. The head, the re-ranker and the
    calibrator stay as they are, since nothing is held out to fit them on.
    """
    old, graph = scorer.graph, _all_in_train(graph, removed)
    model = _grown(scorer.model, graph)
    if isinstance(model, Embedding):
        _train(model, old, max(FEWEST_EPOCHS, round(EPOCHS * epochs)), scorer)
    features = tuple(each.mined_again(model) for each in scorer.features)
    rows = _old_directed(len(old.relations), len(graph.relations))
    head, reranker = scorer.head, scorer.reranker
    if isinstance(head, LinearHead):
        head = LinearHead(np.r_[head.weights, np.median(head.weights, 0, keepdims=True)][rows])
    if reranker:
        own = torch.cat([reranker.tables["rows"], torch.zeros(1, dtype=torch.long)])
        reranker = Network(reranker.tables | {"rows": own[rows]})
    return Scorer(model, features, head, scorer.calibrator, reranker)


def _all_in_train(graph: Graph, removed: np.ndarray) -> Graph:
    """The model remembers a removed triple, and would offer it at once unless it were labelled false."""
    stated, none = graph.distinct(graph.known), graph.train[:0]
    if len(removed):
        notice(f"Stated triples removed: {graph.within(stated, removed).sum():,}.")
    if not len(train := stated[~graph.within(stated, removed)]):
        raise InputError("no triple would be left")
    false = graph.distinct(np.r_[graph.labelled_false, removed])
    splits = {"train": train, LABELLED_FALSE: false[~graph.within(false, train)]}
    return replace(graph, splits=splits | {"valid": none, "valid_false": none})


def _old_directed(old: int, new: int) -> np.ndarray:
    """(2 × new,): the number that each directed relation had before, or -1."""
    added = np.full(new - old, -1)
    return np.r_[:old, added, old : 2 * old, added]


def _grown(old: Model, graph: Graph) -> Model:
    """A copy with rows for the new relations, as a run would start them, and for the new entities."""
    model = old.but(graph=graph, weights=None)
    if not isinstance(model, Embedding) or not isinstance(old, Embedding):
        return model
    model.initialise()
    rows = model.ids(_old_directed(len(old.graph.relations), len(graph.relations)))
    rows = rows[: len(graph.relations) * (1 + model.sided)]
    (kept,) = torch.where(rows >= 0)
    before = old.row_ids(rows[kept])
    for name, (table, ids) in model.row_ids(kept).items():
        if ids.shape == before[name].ids.shape:
            model.weights[table][ids] = old.weights[table][before[name].ids]
    entities = old.weights["entity"]
    model.weights["entity"][: len(entities)] = entities
    model.weights["entity"][len(entities) :] = entities.mean(0)
    return model


def _train(model: Embedding, old: Graph, epochs: int, scorer: Scorer) -> None:
    """On all triples, since the new ones alone would make it forget. The learning rate falls to zero."""
    train, in_loss = model.graph.train, Scorer(model)
    if model.settings.neighbourhood == "loss":
        in_loss = Scorer(model, tuple(x.mined_again(model) for x in scorer.features), scorer.head)
    new = train[(train >= (len(old.entities), len(old.relations), len(old.entities))).any(1)]
    again = min(AGAIN, len(train) // max(1, 2 * len(new)))
    step = TrainStep(in_loss, np.r_[train, new.repeat(again, axis=0)])
    with bar("update", epochs, " epochs") as progress:
        for epoch in range(epochs):
            step.lr.fill_(model.settings.lr * LR * (1 - epoch / epochs))
            step.epoch(epoch)
            progress.update()
    if not all(table.isfinite().all() for table in model.learnt.values()):
        raise InputError(f"{model.settings.model} diverged; train it anew")
