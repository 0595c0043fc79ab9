"""Collects labelled statements from any reader, and numbers them into one Graph."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from itertools import compress, count

import numpy as np

from transkg.graph.graph import LABELLED_FALSE, THING, Graph, unique
from transkg.graph.labels import as_iri, from_iri
from transkg.sources.notes import Notes
from transkg.sources.schema import DOMAIN, RANGE, Schema
from transkg.sources.tables.grid import Column
from transkg.sources.texts import Texts

Labels = Sequence[str] | Column


class Numbering:
    """Ids in order of arrival. A label is kept once, however many triples it is in."""

    def __init__(self) -> None:
        self.ids: defaultdict[str, int] = defaultdict(count().__next__)
        self.padded: set[str] = set()  # the labels from tables that have spaces around them

    def __call__(self, labels: Labels) -> np.ndarray:
        if isinstance(labels, Column):
            return self(labels.values)[labels.codes]
        return np.fromiter(map(self.ids.__getitem__, labels), np.int32, len(labels))

    def sort(self, columns: Iterable[np.ndarray], iris: bool) -> tuple[list[str], np.ndarray]:
        """The labels that `columns` use, sorted, and each old id's place among them, or -1.

        With `iris`, the IRI that `--format nt` writes for a label counts as that label.
        """
        same = self._written_as_iris() if iris else {}
        goals = np.arange(len(self.ids))
        goals[self(list(same))] = self(list(same.values()))
        used = np.zeros(len(self.ids), bool)
        for column in columns:
            used[goals[column] if same else column] = True
        labels = sorted(compress(self.ids, used.tolist()))
        places = np.full(len(self.ids), -1, np.int32)
        places[self(labels)] = np.arange(len(labels))
        return labels, places[goals]

    def _written_as_iris(self) -> dict[str, str]:
        written = ((as_iri(label), label) for label in self.ids if "://" not in label)
        same = {iri: label for iri, label in written if iri != label and iri in self.ids}
        return same | {iri: label for iri in self.ids if (label := from_iri(iri)) != iri}


class GraphBuilder:
    def __init__(self, lone_nodes: bool = False) -> None:
        """With `lone_nodes`, whatever has a name or a description is an entity too."""
        self.lone_nodes = lone_nodes
        self.schema, self.texts, self.notes = Schema(), Texts(), Notes()
        self.entities, self.relations, self._classes = Numbering(), Numbering(), Numbering()
        self.may_hold_our_iris = False  # whether RDF may repeat what a table says
        self._splits: defaultdict[str, list[np.ndarray]] = defaultdict(list)
        self._entity_types = [np.empty((0, 2), np.int32)]

    def add_triples(self, split: str, heads: Labels, relations: Labels, tails: Labels) -> None:
        ids = self.entities(heads), self.relations(relations), self.entities(tails)
        self._splits[split].append(np.stack(ids, axis=1))

    def add_types(self, entities: Labels, classes: Labels) -> None:
        """An empty class gives no type."""
        classes = (classes if isinstance(classes, Column) else Column.of(classes)).map(_type_named)
        ids = np.stack([self.entities(entities), self._classes(classes)], axis=1)
        self._entity_types.append(ids[classes.where(bool)])

    def add_signatures(
        self, relations: Sequence[str], domains: Sequence[str], ranges: Sequence[str]
    ) -> None:
        """An empty name declares nothing."""
        for predicate, names in ((DOMAIN, domains), (RANGE, ranges)):
            for relation, name in zip(relations, names, strict=True):
                if name:
                    self.schema.add(relation, predicate, _type_named(name))

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """If the block fails, forget what it added. Labels may stay: unused ones are dropped."""
        splits = defaultdict(list, {name: list(chunks) for name, chunks in self._splits.items()})
        before = splits, list(self._entity_types), deepcopy(self.notes)
        try:
            yield
        except Exception:
            self._splits, self._entity_types, self.notes = before
            raise

    def build(self) -> Graph:
        """An entity is whatever stands in a triple; types and names of anything else are dropped."""
        splits = {name: np.concatenate(self._splits.pop(name)) for name in sorted(self._splits)}
        false = splits.pop(LABELLED_FALSE, None)  # these bring no entity or relation of their own
        iris = self.may_hold_our_iris
        lone = self.entities(self.texts.labels() if self.lone_nodes else [])
        entities, entity_ids = self.entities.sort(
            [lone, *(t[:, ::2] for t in splits.values())], iris
        )
        relations, relation_ids = self.relations.sort((t[:, 1] for t in splits.values()), iris)
        splits = {
            k: _renumbered(v, entity_ids, relation_ids, entity_ids) for k, v in splits.items()
        }
        if false is not None:
            false = _renumbered(false, entity_ids, relation_ids, entity_ids)
            splits[LABELLED_FALSE] = false[(false >= 0).all(1)]

        stated = np.concatenate(self._entity_types)
        matched = entity_ids[stated[:, 0]] >= 0
        stated = stated[matched]
        self.notes.skipped["types_without_facts"] += int((~matched).sum())
        self.notes.skipped["signatures_without_facts"] += len(
            self.schema.declared() - set(relations)
        )
        classes, class_ids = self._classes.sort([stated[:, 1]], iris=False)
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
        vocabulary, unmatched = self.texts.vocabulary(entities, relations, types)
        self.notes.skipped["names_without_facts"] += unmatched
        schema = numbered(slots), entity_types, numbered(subtypes)
        graph = Graph(entities, relations, types, splits, *schema, vocabulary)
        if "all" not in splits:  # a ready split stays as published, repeats and all
            return graph
        distinct = graph.distinct(splits["all"])
        self.notes.skipped["repeated"] += len(splits["all"]) - len(distinct)
        return replace(graph, splits=splits | {"all": distinct})


def _type_named(name: str) -> str:
    return THING if name in ("Thing", "owl:Thing") else name


def _renumbered(rows: np.ndarray, *new_ids: np.ndarray) -> np.ndarray:
    return np.stack([ids[column] for ids, column in zip(new_ids, rows.T, strict=True)], axis=1)
