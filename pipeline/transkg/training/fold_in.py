"""Vectors for new entities: the model's own loss on their triples, with all else held still."""

import torch

from transkg.errors import InputError
from transkg.graph.graph import Graph
from transkg.scoring.scorer import Scorer
from transkg.training.step import TrainStep


@torch.inference_mode(False)
def folded_in(scorer: Scorer, graph: Graph) -> Scorer:
    """A new scorer for `graph`, whose entities and train begin with those of the scorer's own."""
    old, first = scorer.model, len(scorer.graph.entities)
    if len(graph.entities) == first or not old.learnt:
        return scorer.on(graph)
    average = old.weights["entity"].mean(0).expand(len(graph.entities) - first, -1)
    weights = old.weights | {"entity": torch.cat([old.weights["entity"], average])}
    grown = scorer.with_model(old.but(graph=graph, weights=weights))

    added = graph.train[len(old.graph.train) :]
    if not len(theirs := added[added[:, ::2].max(1) >= first]):
        return grown
    in_loss = grown if old.settings.neighbourhood == "loss" else Scorer(grown.model)
    step = TrainStep(in_loss, theirs, first)
    for _ in range(step.loss.fold_in_passes):
        step.epoch(0)  # as in a first epoch, no search for near negatives is due
    if not grown.model.weights["entity"][first:].isfinite().all():
        raise InputError("the new entities' vectors diverged")
    return grown
