"""A trained model, used by name. docs/using.md explains each answer."""

from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from transkg.errors import InputError
from transkg.evaluation.classification import fact_distances
from transkg.graph.graph import SIDES
from transkg.graph.vocabulary import Kind, Text
from transkg.models.base import Model
from transkg.models.embedding import Embedding
from transkg.query import vectors
from transkg.query.audit import audit
from transkg.query.discover import discover
from transkg.query.folder import History, check_replaceable, load_model, write_model
from transkg.query.judge import Judge
from transkg.query.lookup import Lookup
from transkg.query.predict import predict
from transkg.settings.data import TableSettings
from transkg.sources.reader import Input
from transkg.training.extending import extended
from transkg.writing import whole


def load(folder: str | Path, device: str = "cpu") -> "TrainedModel":
    """Open a model folder, such as models/geo/transet."""
    return TrainedModel(*load_model(Path(folder), device))


class TrainedModel:
    def __init__(self, model: Model, settings: dict[str, Any], history: History) -> None:
        self.model, self.settings, self._history = model, settings, history
        self._lookup, self._judge = Lookup(model.graph), Judge(model)

    @property
    def entities(self) -> list[str]:
        """The entities' ids, in a new list."""
        return list(self.model.graph.entities)

    @property
    def relations(self) -> list[str]:
        """The relations' ids, in a new list."""
        return list(self.model.graph.relations)

    def names(self, kind: Kind = "entities") -> pd.DataFrame:
        """The name and description of each of the "entities", "relations" or "types", by id."""
        if kind not in get_args(Kind):
            raise InputError(f"kind must be one of {', '.join(get_args(Kind))}, got {kind!r}")
        vocabulary, index = self.model.graph.vocabulary, getattr(self._lookup, kind).index
        rows = [(vocabulary.name(kind, x), vocabulary.text(kind, x).description) for x in index]
        return pd.DataFrame(rows, index.copy(deep=True), Text._fields, dtype=object)

    def __repr__(self) -> str:
        sizes = f"{len(self.entities):,} entities, {len(self.relations):,} relations"
        return f"<transkg {self.settings['model']}: {sizes}>"

    def score(self, frame: Input, side: str | None = None, **reading: Any) -> np.ndarray:
        """A score for each row of head, relation and tail; higher is more plausible.

        With `side` as "head" or "tail", the score that evaluation ranks that end by. Where a model's
        two differ, the default is their mean.
        """
        if side is not None and side not in SIDES:
            raise InputError(f"side must be 'head' or 'tail', got {side!r}")
        facts = self.model.ids(self._lookup.triples(frame, TableSettings.parse(reading)))
        return 0 - fact_distances(self.model, self._judge.adjustment, facts, SIDES.get(side or ""))

    def assess(self, frame: Input, **reading: Any) -> pd.DataFrame:
        """Each row with its score, its probability, whether it is known, and its support."""
        facts, judge = self._lookup.triples(frame, TableSettings.parse(reading)), self._judge
        known = judge.holds(facts, "all")
        return judge.frame(facts, *judge.scored(facts), known=known, **judge.support(facts))

    def predict(
        self,
        head: str | None = None,
        relation: str | None = None,
        tail: str | None = None,
        k: int = 10,
        known: str = "all",
    ) -> pd.DataFrame:
        """The best answers for the one part that is left out, other than the `known` facts."""
        if [head, relation, tail].count(None) != 1:
            raise InputError("give two of head, relation and tail; the third is predicted")
        entities, relations = self._lookup.entities, self._lookup.relations
        parts = (entities, head), (relations, relation), (entities, tail)
        fact = [None if name is None else names.of_argument(name) for names, name in parts]
        return predict(self._judge, fact, _count(k), known)

    def discover(
        self, k: int = 100, known: str = "all", per_relation: int | None = None
    ) -> pd.DataFrame:
        """The most probable facts that the graph lacks."""
        cap = None if per_relation is None else _count(per_relation)
        return discover(self._judge, _count(k), known, cap)

    def audit(self, k: int = 100) -> pd.DataFrame:
        """Stated facts that look wrong, the most suspect first, each with its reason."""
        return audit(self._judge, _count(k))

    def similar(self, entity: str, k: int = 10, type: str | None = None) -> pd.DataFrame:
        """The entities whose vectors are most alike, of any type or of one."""
        within = None if type is None else self._lookup.types.of_argument(type)
        number = self._lookup.entities.of_argument(entity)
        return vectors.similar(self.model.graph, self._vectors(), number, _count(k), within)

    def extend(
        self, frame: Input, *, nodes: Input = None, exact: bool = False, **reading: Any
    ) -> "TrainedModel":
        """A model that also knows these triples, and has vectors for their new entities.

        `nodes` has the new entities' names, descriptions and types. With `exact`, every cell is an
        id, so one that differs from a known name only in case or prefix becomes a new entity.
        """
        graph = self._lookup.grown(frame, nodes, exact, TableSettings.parse(reading))
        return TrainedModel(extended(self.model, graph), self.settings, self._history)

    def embeddings(self) -> pd.DataFrame:
        """Each entity's vector, indexed by label."""
        return pd.DataFrame(self._vectors(), self._lookup.entities.index.copy(deep=True), copy=True)

    def export(self, file: str | Path) -> None:
        """Write the labelled vectors, in the format that the suffix names."""
        vectors.export(self.embeddings(), Path(file))

    def save(self, folder: str | Path) -> None:
        """Write a folder that `transkg.load` opens."""
        check_replaceable(Path(folder))
        with whole(Path(folder)) as draft:
            write_model(draft, self.model, self.settings, self._history)

    def _vectors(self) -> np.ndarray:
        if not isinstance(self.model, Embedding):
            raise InputError(f"{self.settings['model']} only counts facts, and has no vectors")
        return self.model.exported(self.model.weights["entity"]).cpu().numpy()


def _count(k: Any) -> int:
    if not isinstance(k, int | np.integer) or k < 1:
        raise InputError(f"a count must be a whole number, 1 or more, got {k!r}")
    return int(k)
