"""A trained model, used by name. docs/using.md explains each answer."""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd
import torch

from transkg.api import vectors
from transkg.api.answers import as_frame
from transkg.api.growing import grown
from transkg.api.lookup import Lookup
from transkg.api.readable import AnswerFrame
from transkg.devices import pick_device
from transkg.errors import InputError
from transkg.evaluation.given import evaluate_given
from transkg.graph.graph import SIDES
from transkg.graph.holdout import unfitted
from transkg.graph.vocabulary import Kind, Text
from transkg.progress import notice
from transkg.scoring.context import Context
from transkg.scoring.scorer import Scorer
from transkg.settings.data import TableSettings
from transkg.settings.parts import ModelSource
from transkg.settings.run import RunSettings
from transkg.sources.reader import Input
from transkg.store.fitted_later import cached_calibrator, keep_calibrator
from transkg.store.folder import check_replaceable, read_run, write_run
from transkg.store.run import Run
from transkg.tasks.answers import Answers, assess
from transkg.tasks.audit import audit
from transkg.tasks.discover import discover
from transkg.tasks.explain import explain
from transkg.tasks.predict import OPEN, predict
from transkg.tasks.rules import rule_table
from transkg.tasks.similar import similar
from transkg.writing import whole

Relations = str | Iterable[str] | None  # one or several, by id or name; None for all


@torch.inference_mode(False)
def load(folder: str | Path, device: str = "cpu", model: ModelSource | None = None) -> TrainedModel:
    """Open a model's folder, such as models/geo/transet.

    One that was trained with your own model needs that `model`: its class, or "file.py:Class".
    """
    run = read_run(Path(folder), pick_device(RunSettings.parse({"device": device}).device), model)
    if run.scorer.calibrator is None:
        run = replace(run, scorer=_with_calibrator(run.scorer, Path(folder)))
    return TrainedModel(run)


def _with_calibrator(scorer: Scorer, folder: Path) -> Scorer:
    if calibrator := cached_calibrator(folder):
        return replace(scorer, calibrator=calibrator)
    from transkg.training.fit_calibrator import with_calibrator

    notice(f"{folder} is from an earlier release, so its probabilities are fitted now, once.")
    scorer = with_calibrator(scorer)
    assert scorer.calibrator
    keep_calibrator(folder, scorer.calibrator)
    return scorer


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

    @property
    def history(self) -> pd.DataFrame:
        """The training curve: each epoch's loss and learning rate, and valid's figure where checked."""
        frame = pd.DataFrame(
            self.run.history, columns=["epoch", "loss", "lr", "valid"], dtype=float
        )
        return frame.astype({"epoch": int})

    @property
    def metrics(self) -> dict[str, Any]:
        """The figures of `evaluate` on valid, or on the part that evidence was not fitted on."""
        return deepcopy(self._on_valid)

    @cached_property
    def _on_valid(self) -> dict[str, Any]:
        triples = unfitted(self.scorer.graph, self.scorer.model.settings.evidence)
        return evaluate_given(self.scorer, triples, triples[:0], False) if len(triples) else {}

    @cached_property
    def _all(self) -> Context:
        return Context(self.scorer, self.scorer.graph.known)

    @cached_property
    def _train(self) -> Context:
        return Context(self.scorer)

    def _context(self, known: str, *others: str) -> Context:
        if known not in (allowed := ("all", "train", *others)):
            raise InputError(f"known must be one of {', '.join(allowed)}, got {known!r}")
        return self._train if known == "train" else self._all

    def _relations(self, names: Relations) -> np.ndarray:
        if names is None:
            return np.arange(len(self.scorer.graph.relations))
        names = [names] if isinstance(names, str) else names
        if not (numbers := [self._lookup.relations.of_argument(each) for each in names]):
            raise InputError("relations is empty; name at least one, or give None for all")
        return np.unique(numbers)

    def _frame(self, context: Context, answers: Answers) -> pd.DataFrame:
        return as_frame(context, answers, context.scorer.support(answers.triples))

    def names(self, kind: Kind = "entities") -> pd.DataFrame:
        """The name and description of each of the "entities", "relations" or "types", by id."""
        if kind not in get_args(Kind):
            raise InputError(f"kind must be one of {', '.join(get_args(Kind))}, got {kind!r}")
        vocabulary, index = self.scorer.graph.vocabulary, getattr(self._lookup, kind).index
        rows = [(vocabulary.name(kind, x), vocabulary.text(kind, x).description) for x in index]
        return pd.DataFrame(rows, index.copy(deep=True), Text._fields, dtype=object)

    def score(self, frame: Input, side: str | None = None, **reading: Any) -> np.ndarray:
        """A score for each row of head, relation and tail; higher is more plausible. It reads train alone.

        With `side` as "head" or "tail", the score that evaluation ranks that end by. Where a model's
        two differ, the default is their mean.
        """
        if side is not None and side not in SIDES:
            raise InputError(f"side must be 'head' or 'tail', got {side!r}")
        triples = self._lookup.triples(frame, TableSettings.parse(reading)).triples
        return self.scorer.scores(triples, SIDES.get(side or ""))

    def assess(
        self, frame: Input, *, known: str = "all", skip_unknown: bool = False, **reading: Any
    ) -> pd.DataFrame:
        """Each row with its score, probability, verdict and support, and then its other columns."""
        rows = self._lookup.triples(frame, TableSettings.parse(reading), skip_unknown, True)
        context = self._context(known)
        return self._frame(context, assess(context, rows.triples)).assign(**rows.other_columns())

    def predict(
        self,
        head: Input = None,
        relation: str | None = None,
        tail: str | None = None,
        k: int = 10,
        known: str = "all",
        *,
        type: str | None = None,
        queries: Input = None,
        skip_unknown: bool = False,
        **reading: Any,
    ) -> pd.DataFrame:
        """The most probable answers for the one part that is left out, other than the `known` triples.

        A table given alone, or as `queries`, has many queries: rows with one cell empty.
        """
        lookup, given = self._lookup, [part is not None for part in (head, relation, tail)]
        if given == [True, False, False] and queries is None and not np.isscalar(head):
            queries, given = head, []
        if sum(given) != (2 if queries is None else 0):
            raise InputError("give two of head, relation and tail, or else a table of queries")
        settings, places = TableSettings.parse(reading), None
        if queries is None:
            parts = (lookup.entities, head), (lookup.relations, relation), (lookup.entities, tail)
            asked = np.array([[OPEN if x is None else names.of_argument(x) for names, x in parts]])
        else:
            asked, places = lookup.queries(queries, settings, skip_unknown)
        context, within = self._context(known, "none"), self._type(type)
        answers = predict(context, asked, _count(k), within, with_stated=known == "none")
        more = {} if places is None else {"query": places[answers.more["query"]]}
        if known != "all":
            more["known"] = self.scorer.known.contains(answers.triples)
        return self._frame(context, answers._replace(more=more))

    def _type(self, name: str | None) -> int:
        return 0 if name is None else self._lookup.types.of_argument(name)

    def discover(
        self,
        k: int = 100,
        known: str = "all",
        per_relation: int | None = None,
        *,
        relations: Relations = None,
        exclude: Input = None,
        **reading: Any,
    ) -> pd.DataFrame:
        """The most probable triples that the graph lacks, other than those in `exclude`."""
        context, settings = self._context(known), TableSettings.parse(reading)
        excluded = (
            context.graph.train[:0] if exclude is None else self._lookup.stated(exclude, settings)
        )
        found = discover(
            context, _count(k), _cap(per_relation), self._relations(relations), excluded
        )
        return self._frame(context, found)

    def audit(
        self, k: int = 100, *, relations: Relations = None, per_relation: int | None = None
    ) -> pd.DataFrame:
        """Stated triples that look wrong, the most suspect first, each with its reason."""
        found = audit(self._all, _count(k), _cap(per_relation), self._relations(relations))
        return as_frame(self._all, found, None)

    def explain(self, head: str, relation: str, tail: str, known: str = "all") -> pd.DataFrame:
        """One row for each thing that speaks for the triple or against it, beside its probability."""
        lookup, context = self._lookup, self._context(known)
        parts = (lookup.entities, head), (lookup.relations, relation), (lookup.entities, tail)
        triple = np.array([[names.of_argument(name) for names, name in parts]])
        return as_frame(context, *explain(context, triple))

    def rules(self, relation: Relations = None) -> pd.DataFrame:
        """The mined path rules, with their confidence and the stated triples that each predicts."""
        return AnswerFrame(rule_table(self._all, self._relations(relation)))

    def evaluate(
        self,
        frame: Input,
        relations: Relations = None,
        typed: bool = False,
        *,
        skip_unknown: bool = False,
        **reading: Any,
    ) -> dict[str, Any]:
        """The pipeline's metrics on these triples. With `typed`, ranks are among the slot's type."""
        rows = self._lookup.triples(frame, TableSettings.parse(reading), skip_unknown)
        graph, grid = self.scorer.graph, rows.table.grid
        # A published split may repeat a triple of train in valid or test, and its figures count it.
        leaked = self.scorer.index.contains(rows.triples) & rows.true
        leaked &= ~graph.within(rows.triples, graph.known[len(graph.train) :])
        chosen = np.isin(rows.triples[:, 1], self._relations(relations))
        if (leaked := leaked & chosen).any():
            cause = f"the model was trained on this triple, and on {leaked.sum() - 1:,} others here"
            raise grid.fault(f"{cause}; evaluate it on unseen ones", rows.places[leaked.argmax()])
        if not (chosen & rows.true).any():
            raise grid.fault("there is no true triple to evaluate on")
        true, false = (rows.triples[chosen & each] for each in (rows.true, ~rows.true))
        return evaluate_given(self.scorer, true, false, typed)

    def similar(self, entity: str, k: int = 10, type: str | None = None) -> pd.DataFrame:
        """The entities whose vectors are most alike, of any type or of one."""
        graph, within = self.scorer.graph, self._type(type)
        found, cosines = similar(
            self.scorer, self._lookup.entities.of_argument(entity), _count(k), within
        )
        columns = {"entity": [graph.entities[each] for each in found]}
        if graph.has_names:
            columns["entity_name"] = [graph.name("entities", each) for each in found]
        return pd.DataFrame(columns, dtype=object).assign(similarity=cosines)

    def extend(
        self, frame: Input = None, *, nodes: Input = None, exact: bool = False, **reading: Any
    ) -> TrainedModel:
        """A model that also knows these triples, and has vectors for their new entities.

        `nodes` has the new entities' names, descriptions and types; one that it describes needs
        no triple. With `exact`, every cell is an id, so one that differs from a known name only in
        case or prefix becomes a new entity.
        """
        from transkg.training.fold_in import folded_in  # loading a model imports no training code

        graph = grown(self._lookup, frame, nodes, exact, TableSettings.parse(reading))
        return TrainedModel(replace(self.run, scorer=folded_in(self.scorer, graph)))

    def update(
        self,
        add: Input = None,
        remove: Input = None,
        *,
        nodes: Input = None,
        exact: bool = False,
        **reading: Any,
    ) -> TrainedModel:
        """A model that has gone on training on all its triples, held-out ones too, with these changes.

        `add` may bring new entities and relations, and may repeat what is known. `nodes` and
        `exact` are as for `extend`.
        """
        from transkg.training.update import updated

        settings, graph = TableSettings.parse(reading), self.scorer.graph
        if add is not None or nodes is not None:
            graph = grown(self._lookup, add, nodes, exact, settings, new_relations=True)
        removed = graph.labelled_false[len(self.scorer.graph.labelled_false) :]
        if remove is not None:
            removed = np.r_[removed, Lookup(graph).stated(remove, settings)]
        scorer = updated(self.scorer, graph, removed, len(self.run.history))
        return TrainedModel(replace(self.run, scorer=scorer))

    def embeddings(self, kind: Kind = "entities") -> pd.DataFrame:
        """The vector of each of the "entities" or "relations", indexed by id."""
        if kind not in ("entities", "relations"):
            raise InputError(f"kind must be entities or relations, got {kind!r}")
        model, index = self.scorer.model, getattr(self._lookup, kind).index.copy(deep=True)
        found = model.entity_vectors() if kind == "entities" else model.relation_vectors()
        return pd.DataFrame(found, index, copy=True)

    def export(self, file: str | Path) -> None:
        """Write the vectors with their ids, in the format that the suffix names."""
        vectors.export(self.embeddings(), Path(file))

    def save(self, folder: str | Path) -> None:
        """Write a folder that `transkg.load` opens."""
        check_replaceable(Path(folder))
        with whole(Path(folder)) as draft:
            write_run(draft, self.run)


def _cap(per_relation: Any) -> int | None:
    return None if per_relation is None else _count(per_relation)


def _count(k: Any) -> int:
    if not isinstance(k, int | np.integer) or k < 1:
        raise InputError(f"a count must be a whole number, 1 or more, got {k!r}")
    return int(k)
