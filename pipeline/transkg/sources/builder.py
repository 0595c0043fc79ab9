"""Collects labelled statements from any reader, and numbers them into one Graph."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import numpy as np

from transkg.graph.graph import THING, Graph, unique
from transkg.sources.schema import DOMAIN, RANGE, Schema

LOCATED_BAD_LINES = 20


@dataclass
class Notes:
    """What reading met that is not in the graph, for the data report."""

    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    bad_lines: int = 0
    first_bad_lines: list[str] = field(default_factory=list)  # "file:line: cause"

    def report(self) -> dict[str, Any]:
        skipped = dict(sorted((+self.skipped).items()))
        return {
            "bad_lines": self.bad_lines,
            "first_bad_lines": self.first_bad_lines,
            "skipped": skipped,
        }


class Numbering:
    """Ids in order of arrival. A label is kept once, however many facts it is in."""

    def __init__(self) -> None:
        self.ids: defaultdict[str, int] = defaultdict(count().__next__)

    def __call__(self, labels: Sequence[str]) -> np.ndarray:
        return np.fromiter(map(self.ids.__getitem__, labels), np.int32, len(labels))

    def sort(self, columns: Iterable[np.ndarray]) -> tuple[list[str], np.ndarray]:
        """The labels that `columns` use, sorted, and each old id's place among them, or -1."""
        used = np.zeros(len(self.ids), bool)
        for column in columns:
            used[column] = True
        labels = sorted(label for label, kept in zip(self.ids, used, strict=True) if kept)
        places = np.full(len(self.ids), -1, np.int32)
        places[self(labels)] = np.arange(len(labels))
        return labels, places


class GraphBuilder:
    def __init__(self) -> None:
        self.schema, self.notes = Schema(), Notes()
        self.entities, self.relations, self._classes = Numbering(), Numbering(), Numbering()
        self._parts: defaultdict[str, list[np.ndarray]] = defaultdict(list)
        self._entity_types = [np.empty((0, 2), np.int32)]

    def add_facts(
        self, part: str, heads: Sequence[str], relations: Sequence[str], tails: Sequence[str]
    ) -> None:
        ids = self.entities(heads), self.relations(relations), self.entities(tails)
        self._parts[part].append(np.stack(ids, axis=1))

    def add_types(self, entities: Sequence[str], classes: Sequence[str]) -> None:
        ids = self.entities(entities), self._classes([_type_named(name) for name in classes])
        self._entity_types.append(np.stack(ids, axis=1))

    def add_signatures(
        self, relations: Sequence[str], domains: Sequence[str], ranges: Sequence[str]
    ) -> None:
        """An empty name declares nothing."""
        for predicate, names in ((DOMAIN, domains), (RANGE, ranges)):
            for relation, name in zip(relations, names, strict=True):
                if name:
                    self.schema.add(relation, predicate, _type_named(name))

    def add_bad_line(self, where: str, cause: str) -> None:
        self.notes.bad_lines += 1
        if len(self.notes.first_bad_lines) < LOCATED_BAD_LINES:
            self.notes.first_bad_lines.append(f"{where}: {cause}")

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """If the block fails, forget what it added. Labels may stay: unused ones are dropped."""
        parts = defaultdict(list, {name: list(chunks) for name, chunks in self._parts.items()})
        before = parts, list(self._entity_types), deepcopy(self.notes)
        try:
            yield
        except Exception:
            self._parts, self._entity_types, self.notes = before
            raise

    def build(self) -> Graph:
        """An entity is whatever stands in a fact; types of anything else are dropped."""
        parts = {name: np.concatenate(self._parts.pop(name)) for name in sorted(self._parts)}
        entities, entity_ids = self.entities.sort(facts[:, ::2] for facts in parts.values())
        relations, relation_ids = self.relations.sort(facts[:, 1] for facts in parts.values())
        parts = {k: _renumbered(v, entity_ids, relation_ids, entity_ids) for k, v in parts.items()}

        stated = np.concatenate(self._entity_types)
        matched = entity_ids[stated[:, 0]] >= 0
        stated = stated[matched]
        self.notes.skipped["types_without_facts"] += int((~matched).sum())
        self.notes.skipped["signatures_without_facts"] += len(
            self.schema.declared() - set(relations)
        )
        classes, class_ids = self._classes.sort([stated[:, 1]])
        slots, subtypes = self.schema.resolve(relations, classes)
        named = {*classes, *(name for pair in slots + subtypes for name in pair)}
        types = [THING, *sorted(named - {THING})]
        type_id = {name: number for number, name in enumerate(types)}

        def numbered(pairs: list[tuple[str, str]]) -> np.ndarray:
            return np.array([[type_id[a], type_id[b]] for a, b in pairs], np.int32).reshape(-1, 2)

        as_types = np.array([type_id[name] for name in classes], np.int64)
        instances, kinds = _renumbered(stated, entity_ids, class_ids).T
        keys = unique(instances * np.int64(len(types)) + as_types[kinds])
        entity_types = np.stack(np.divmod(keys, len(types)), axis=1)
        graph = Graph(
            entities, relations, types, parts, numbered(slots), entity_types, numbered(subtypes)
        )
        if "all" not in parts:  # a ready split stays as published, repeats and all
            return graph
        distinct = graph.distinct(parts["all"])
        self.notes.skipped["repeated"] += len(parts["all"]) - len(distinct)
        return replace(graph, parts={"all": distinct})


def _type_named(name: str) -> str:
    return THING if name in ("Thing", "owl:Thing") else name


def _renumbered(rows: np.ndarray, *new_ids: np.ndarray) -> np.ndarray:
    return np.stack([ids[column] for ids, column in zip(new_ids, rows.T, strict=True)], axis=1)
