"""A trained model, used by name. docs/using.md explains each answer."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from transkg.errors import InputError
from transkg.evaluation.classification import fact_distances
from transkg.graph.graph import SIDES
from transkg.models.base import Model
from transkg.models.embedding import Embedding
from transkg.query import vectors
from transkg.query.audit import audit
from transkg.query.discover import discover
from transkg.query.folder import History, load_model, write_model
from transkg.query.frames import FACT_COLUMNS, label_columns, true_facts
from transkg.query.judge import Judge
from transkg.query.names import Names
from transkg.query.predict import predict
from transkg.training.extending import extended
from transkg.writing import whole


def load(folder: str | Path, device: str = "cpu") -> "TrainedModel":
    """Open a model folder, such as models/geo/transet."""
    return TrainedModel(*load_model(Path(folder), device))


class TrainedModel:
    def __init__(self, model: Model, settings: dict[str, Any], history: History) -> None:
        self.model, self.settings, self._history = model, settings, history
        self.entities, self.relations = model.graph.entities, model.graph.relations
        self._entities = Names("entity", self.entities)
        self._relations = Names("relation", self.relations)
        self._judge = Judge(model)

    def __repr__(self) -> str:
        sizes = f"{len(self.entities):,} entities, {len(self.relations):,} relations"
        return f"<transkg {self.settings['model']}: {sizes}>"

    def score(self, frame: pd.DataFrame, side: str | None = None) -> np.ndarray:
        """A score for each row of head, relation and tail; higher is more plausible.

        With `side` as "head" or "tail", the score that evaluation ranks that end by. Where a model's
        two differ, the default is their mean.
        """
        if side is not None and side not in SIDES:
            raise InputError(f"side must be 'head' or 'tail', got {side!r}")
        facts = self.model.ids(self._facts(frame))
        return 0 - fact_distances(self.model, self._judge.adjustment, facts, SIDES.get(side or ""))

    def assess(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Each row with its score, its probability, whether it is known, and its support."""
        facts, judge = self._facts(frame), self._judge
        marks: dict[str, Any] = {
            "known": judge.holds(facts, "all"),
            "support": judge.support(facts),
        }
        return judge.frame(facts, *judge.scored(facts), **marks)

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
        parts = (self._entities, head), (self._relations, relation), (self._entities, tail)
        fact = [None if name is None else names.id(name) for names, name in parts]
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
        graph = self.model.graph
        within = None if type is None else Names("type", graph.types).id(type)
        return vectors.similar(graph, self._vectors(), self._entities.id(entity), _count(k), within)

    def extend(self, frame: pd.DataFrame) -> "TrainedModel":
        """A model that also knows these facts, and has vectors for their new entities."""
        heads, relations, tails = true_facts(frame)
        found = {
            name: self._entities.find(name, any_case=False) for name in dict.fromkeys(heads + tails)
        }
        new = sorted(name for name, number in found.items() if number is None)
        found |= {name: number for number, name in enumerate(new, len(self.entities))}
        ids = [found[h] for h in heads], self._relations.ids(relations), [found[t] for t in tails]
        facts = np.unique(np.array(ids, np.int64).T, axis=0)
        return TrainedModel(extended(self.model, new, facts), self.settings, self._history)

    def embeddings(self) -> pd.DataFrame:
        """Each entity's vector, indexed by label."""
        return pd.DataFrame(self._vectors(), self._entities.index, copy=True)

    def export(self, file: str | Path) -> None:
        """Write the labelled vectors, in the format that the suffix names."""
        vectors.export(self.embeddings(), Path(file))

    def save(self, folder: str | Path) -> None:
        """Write a folder that `transkg.load` opens."""
        with whole(Path(folder)) as draft:
            write_model(draft, self.model, self.settings, self._history)

    def _vectors(self) -> np.ndarray:
        if not isinstance(self.model, Embedding):
            raise InputError(f"{self.settings['model']} only counts facts, and has no vectors")
        return self.model.exported(self.model.weights["entity"]).cpu().numpy()

    def _facts(self, frame: pd.DataFrame) -> np.ndarray:
        heads, relations, tails = label_columns(frame, FACT_COLUMNS)
        return np.stack(
            [self._entities.ids(heads), self._relations.ids(relations), self._entities.ids(tails)],
            1,
        )


def _count(k: Any) -> int:
    if not isinstance(k, int | np.integer) or k < 1:
        raise InputError(f"a count must be a whole number, 1 or more, got {k!r}")
    return int(k)
