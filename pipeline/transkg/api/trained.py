"""A trained model, used by name. docs/using.md explains each answer."""

from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd
import torch

from transkg.api import vectors
from transkg.api.answers import as_frame
from transkg.api.lookup import Lookup
from transkg.devices import pick_device
from transkg.errors import InputError
from transkg.graph.graph import SIDES
from transkg.graph.vocabulary import Kind, Text
from transkg.settings.data import TableSettings
from transkg.settings.parts import ModelSource
from transkg.settings.run import RunSettings
from transkg.sources.reader import Input
from transkg.store.folder import check_replaceable, read_run, write_run
from transkg.store.run import Run
from transkg.tasks.answers import assess
from transkg.tasks.audit import audit
from transkg.tasks.discover import discover
from transkg.tasks.predict import predict
from transkg.tasks.similar import similar
from transkg.writing import whole


@torch.inference_mode(False)
def load(
    folder: str | Path, device: str = "cpu", model: ModelSource | None = None
) -> "TrainedModel":
    """Open a model's folder, such as models/geo/transet.

    One that was trained with your own model needs that `model`: its class, or "file.py:Class".
    """
    run = read_run(Path(folder), pick_device(RunSettings.parse({"device": device}).device), model)
    if run.scorer.calibrator is None:  # transkg 0.1 stored none
        from transkg.training.fit_calibrator import with_calibrator

        run = replace(run, scorer=with_calibrator(run.scorer))
    return TrainedModel(run)


class TrainedModel:
    """Its methods only read it, so threads can share one. It can be pickled."""

    def __init__(self, run: Run) -> None:
        self.run, self.scorer, self._lookup = run, run.scorer, Lookup(run.scorer.graph)

    def __reduce__(self) -> tuple[Any, ...]:
        return TrainedModel, (self.run,)

    def __repr__(self) -> str:
        graph = self.scorer.graph
        sizes = f"{len(graph.entities):,} entities, {len(graph.relations):,} relations"
        return f"<transkg {self.run.settings['model']}: {sizes}>"

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that it was trained with."""
        return dict(self.run.settings)

    @property
    def entities(self) -> list[str]:
        """The entities' ids, in a new list."""
        return list(self.scorer.graph.entities)

    @property
    def relations(self) -> list[str]:
        """The relations' ids, in a new list."""
        return list(self.scorer.graph.relations)

    def names(self, kind: Kind = "entities") -> pd.DataFrame:
        """The name and description of each of the "entities", "relations" or "types", by id."""
        if kind not in get_args(Kind):
            raise InputError(f"kind must be one of {', '.join(get_args(Kind))}, got {kind!r}")
        vocabulary, index = self.scorer.graph.vocabulary, getattr(self._lookup, kind).index
        rows = [(vocabulary.name(kind, x), vocabulary.text(kind, x).description) for x in index]
        return pd.DataFrame(rows, index.copy(deep=True), Text._fields, dtype=object)

    def score(self, frame: Input, side: str | None = None, **reading: Any) -> np.ndarray:
        """A score for each row of head, relation and tail; higher is more plausible.

        With `side` as "head" or "tail", the score that evaluation ranks that end by. Where a model's
        two differ, the default is their mean.
        """
        if side is not None and side not in SIDES:
            raise InputError(f"side must be 'head' or 'tail', got {side!r}")
        triples = self._lookup.triples(frame, TableSettings.parse(reading))
        return self.scorer.scores(triples, SIDES.get(side or ""))

    def assess(self, frame: Input, **reading: Any) -> pd.DataFrame:
        """Each row with its score, its probability, whether it is known, and its support."""
        triples = self._lookup.triples(frame, TableSettings.parse(reading))
        known = {"known": self.scorer.known.contains(triples)}
        return as_frame(self.scorer, assess(self.scorer, triples)._replace(more=known))

    def predict(
        self,
        head: str | None = None,
        relation: str | None = None,
        tail: str | None = None,
        k: int = 10,
        known: str = "all",
    ) -> pd.DataFrame:
        """The best answers for the one part that is left out, other than the `known` triples."""
        if [head, relation, tail].count(None) != 1:
            raise InputError("give two of head, relation and tail; the third is predicted")
        entities, relations = self._lookup.entities, self._lookup.relations
        parts = (entities, head), (relations, relation), (entities, tail)
        query = [None if name is None else names.of_argument(name) for names, name in parts]
        return as_frame(self.scorer, predict(self.scorer, query, _count(k), known))

    def discover(
        self, k: int = 100, known: str = "all", per_relation: int | None = None
    ) -> pd.DataFrame:
        """The most probable triples that the graph lacks."""
        cap = None if per_relation is None else _count(per_relation)
        return as_frame(self.scorer, discover(self.scorer, _count(k), known, cap))

    def audit(self, k: int = 100) -> pd.DataFrame:
        """Stated triples that look wrong, the most suspect first, each with its reason."""
        return as_frame(self.scorer, audit(self.scorer, _count(k)), support=False)

    def similar(self, entity: str, k: int = 10, type: str | None = None) -> pd.DataFrame:
        """The entities whose vectors are most alike, of any type or of one."""
        graph, within = (
            self.scorer.graph,
            0 if type is None else self._lookup.types.of_argument(type),
        )
        found, cosines = similar(
            self.scorer, self._lookup.entities.of_argument(entity), _count(k), within
        )
        columns = {"entity": [graph.entities[each] for each in found]}
        if graph.has_names:
            columns["entity_name"] = [graph.name("entities", each) for each in found]
        return pd.DataFrame(columns, dtype=object).assign(similarity=cosines)

    def extend(
        self, frame: Input = None, *, nodes: Input = None, exact: bool = False, **reading: Any
    ) -> "TrainedModel":
        """A model that also knows these triples, and has vectors for their new entities.

        `nodes` has the new entities' names, descriptions and types; one that it describes needs
        no triple. With `exact`, every cell is an id, so one that differs from a known name only in
        case or prefix becomes a new entity.
        """
        from transkg.training.fold_in import folded_in  # loading a model imports no training code

        graph = self._lookup.grown(frame, nodes, exact, TableSettings.parse(reading))
        return TrainedModel(replace(self.run, scorer=folded_in(self.scorer, graph)))

    def embeddings(self) -> pd.DataFrame:
        """Each entity's vector, indexed by id."""
        index = self._lookup.entities.index.copy(deep=True)
        return pd.DataFrame(self.scorer.model.entity_vectors(), index, copy=True)

    def export(self, file: str | Path) -> None:
        """Write the vectors with their ids, in the format that the suffix names."""
        vectors.export(self.embeddings(), Path(file))

    def save(self, folder: str | Path) -> None:
        """Write a folder that `transkg.load` opens."""
        check_replaceable(Path(folder))
        with whole(Path(folder)) as draft:
            write_run(draft, self.run)


def _count(k: Any) -> int:
    if not isinstance(k, int | np.integer) or k < 1:
        raise InputError(f"a count must be a whole number, 1 or more, got {k!r}")
    return int(k)
