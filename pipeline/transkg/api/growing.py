"""A model's graph with the rows of a file or frame added, for `extend` and `update`."""

from dataclasses import replace

import numpy as np

from transkg.api.lookup import NEW, Lookup, distinct_numbers, numbers_if_known, numbers_of
from transkg.api.names import Names
from transkg.errors import InputError
from transkg.graph.graph import LABELLED_FALSE, Graph
from transkg.graph.labels import from_iri
from transkg.graph.vocabulary import Vocabulary
from transkg.progress import notice
from transkg.settings.data import TableSettings
from transkg.sources.builder import GraphBuilder
from transkg.sources.listed import read_listed
from transkg.sources.reader import Input, Reader
from transkg.sources.tables.grid import Column, Grid


def grown(
    lookup: Lookup,
    given: Input,
    nodes: Input,
    exact: bool,
    settings: TableSettings,
    new_relations: bool = False,
) -> Graph:
    """The graph with the rows that it lacks at the end of train, and what is new in them last.

    Rows that are labelled false come at the end of that split, if they name nothing new.
    """
    if given is None:
        return _with_nodes(lookup, nodes, settings)
    listed, reader = read_listed(given, settings, lookup.relations)
    table = lookup.with_types_if_needed(listed)
    reader.qualifies = table is not listed  # and then drug:5 is no near miss of gene:5
    grid, (heads, relations, tails) = table.grid.take(table.true), table.true_triples
    heads, tails = (
        _labels(lookup.entities, c, grid, exact or reader.qualifies) for c in (heads, tails)
    )
    if not new_relations:
        numbers_of(lookup.relations, relations, grid)
    relations = _labels(lookup.relations, relations, grid, exact and new_relations)
    reader.builder.add_triples("all", heads, relations, tails)
    reader.describe_ends(table)
    if nodes is not None:
        reader.nodes(nodes)
    added = reader.builder.build()
    graph = _joined(lookup, added)
    known = len(added.splits["all"]) - (len(graph.train) - len(lookup.graph.train))
    for count, what in ((known, "known already"), ((~table.true).sum(), "false or negated")):
        if count:
            notice(f"{grid.name}: skipped {count:,} triples that are {what}.")
    parts = zip((lookup.entities, lookup.relations, lookup.entities), table.triples, strict=True)
    false = np.stack([numbers_if_known(x, c.take(~table.true), grid) for x, c in parts], axis=1)
    false = np.r_[graph.labelled_false, false[(false != NEW).all(1)]].astype(np.int32)
    return replace(graph, splits=graph.splits | {LABELLED_FALSE: false})


def _with_nodes(lookup: Lookup, nodes: Input, settings: TableSettings) -> Graph:
    if nodes is None:
        raise InputError("give the new entities' triples, their nodes, or both")
    Reader(builder := GraphBuilder(lone_nodes=True), settings).nodes(nodes)
    builder.add_triples("all", [], [], [])
    return _joined(lookup, builder.build())


def _joined(lookup: Lookup, added: Graph) -> Graph:
    old = lookup.graph
    new, entity_ids = _with_new(lookup.entities, added.entities)
    relations, relation_ids = _with_new(lookup.relations, added.relations)
    heads, middles, tails = added.splits["all"].T
    triples = np.c_[entity_ids[heads], relation_ids[middles], entity_ids[tails]]

    types, typed = list(old.types), []
    for entity, type_ in added.entity_types.tolist():
        if entity_ids[entity] >= len(old.entities):
            label = added.types[type_]
            if label not in lookup.types and label not in types:
                types.append(label)
            number = lookup.types.of_cell(label) if label in lookup.types else types.index(label)
            typed.append((entity_ids[entity], number))
    own = added.vocabulary.only("entities", new).only("relations", relations).texts
    texts = Vocabulary({"entities": own["entities"], "relations": own["relations"]})
    graph = replace(
        old,
        entities=old.entities + new,
        relations=old.relations + relations,
        slots=np.pad(old.slots, [(0, len(relations)), (0, 0)]),
        types=types,
        entity_types=np.r_[old.entity_types, np.array(typed).reshape(-1, 2)].astype(np.int32),
        vocabulary=old.vocabulary | texts,
    )
    train = np.r_[old.train, triples[~graph.within(triples, old.known)]].astype(np.int32)
    return replace(graph, splits=old.splits | {"train": train})


def _with_new(names: Names, labels: list[str]) -> tuple[list[str], np.ndarray]:
    """The labels that are new, and each label's number once those follow the known ones."""
    numbers = names.numbers(labels)
    (new,) = np.nonzero(numbers == NEW)
    numbers[new] = len(names.labels) + np.arange(len(new))
    return [labels[each] for each in new], numbers


def _labels(names: Names, column: Column, grid: Grid, exact: bool) -> Column:
    """Each cell as the label of what it names, or as a new label."""
    if exact:
        return column.map(from_iri)
    advice = f". If it is a new {names.noun}, give --exact, or exact=True in Python"
    numbers = distinct_numbers(names, column, grid, True, advice).tolist()
    found = dict(zip(column.values, numbers, strict=True))
    return column.map(lambda x: from_iri(x) if found[x] == NEW else names.labels[found[x]])
