"""Nearest neighbours by frozen sentence vectors of the entities' names and descriptions."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from transkg.compiling.torch_private import products
from transkg.graph.graph import Graph
from transkg.graph.index import Queries, TripleIndex
from transkg.models.base.model import Model
from transkg.scoring.cosines import COSINES, cosines, pair_cosines, unit_rows
from transkg.scoring.encoder import sentence_vectors
from transkg.scoring.feature import Combiner, Feature, Tables, Term


class Sentences(Feature):
    columns = tuple(f"sentences of {each}" for each in COSINES)
    about = "the meaning of the two entities' names and descriptions"
    first_stage_columns, only_for = 1, True

    @classmethod
    def mine(cls, graph: Graph, index: TripleIndex, settings: Any) -> Tables:
        return {
            "vectors": sentence_vectors(settings.text_model, _sentences(graph), settings.device)
        }

    def on(self, model: Model) -> Self:
        """New entities are encoded now."""
        vectors, name = self.tables["vectors"], str(model.settings.text_model)
        if new := _sentences(model.graph, len(vectors)):
            vectors = np.r_[vectors, sentence_vectors(name, new, str(model.device))]
        return type(self)(model, {"vectors": vectors})

    def mined_again(self, model: Model) -> Self:
        return self.on(model)

    @cached_property
    def vectors(self) -> np.ndarray:
        return unit_rows(self.tables["vectors"])

    def values(self, index: TripleIndex, queries: Queries, candidates: np.ndarray) -> Sequence[Any]:
        return cosines(self.vectors, index, queries, candidates)

    def term(self, queries: Queries, combiner: Combiner, wanted: np.ndarray | None) -> Term:
        return _Cosine(self, queries, combiner)


class _Cosine(Term):
    feature: Sentences

    def first_stage_values(self, rows: np.ndarray, candidates: np.ndarray) -> Sequence[Any]:
        return [pair_cosines(self.feature.vectors, self.queries.anchors[rows], candidates)]

    def apply_to_tile(self, distances: Tensor, candidates: range) -> None:
        vectors = torch.from_numpy(self.feature.vectors)
        found = products(vectors[self.queries.anchors], vectors[candidates.start : candidates.stop])
        relations = self.queries.relations[:, None]
        self.combiner.apply(distances, self.combiner.tensor([found.numpy()], relations, distances))


def _sentences(graph: Graph, first: int = 0) -> list[str]:
    return [", ".join(filter(None, each)) for each in zip(*graph.texts(first), strict=True)]
