"""A dense part of a large graph. Facts drawn at random would rarely share an entity."""

from dataclasses import replace

import numpy as np

from transkg.graph.graph import Graph
from transkg.settings.data import SampleSettings

PEELED_PER_ROUND = 0.15


def dense_sample(graph: Graph, size: SampleSettings) -> Graph:
    """Peel off the least connected entities until few enough remain, then thin their facts."""
    random = np.random.default_rng(size.seed)
    facts = graph.parts["all"]
    while True:
        degrees = np.bincount(facts[:, ::2].ravel(), minlength=len(graph.entities))
        present = np.flatnonzero(degrees)
        if len(present) <= size.entities:
            break
        peeled = min(len(present) - size.entities, int(PEELED_PER_ROUND * len(present)) + 1)
        order = np.argpartition(degrees[present] + random.random(len(present)), peeled)
        degrees[present[order[:peeled]]] = 0
        facts = facts[(degrees[facts[:, 0]] > 0) & (degrees[facts[:, 2]] > 0)]

    if len(facts) > size.triples:
        turns = random.permutation(len(facts))
        needed = np.zeros(len(facts), bool)  # first of all, one fact of each entity and relation
        needed[first_turns(graph, facts, turns)] = True
        facts = facts[np.sort(np.lexsort((turns, ~needed[turns]))[: size.triples])]
    return _restricted(graph, facts)


def _restricted(graph: Graph, facts: np.ndarray) -> Graph:
    entities, ends = np.unique(facts[:, ::2], return_inverse=True)
    relations, middles = np.unique(facts[:, 1], return_inverse=True)
    stated = graph.entity_types[np.isin(graph.entity_types[:, 0], entities)]
    labels = [graph.entities[number] for number in entities]
    return replace(
        graph,
        entities=labels,
        vocabulary=graph.vocabulary.only("entities", labels),
        relations=[graph.relations[number] for number in relations],
        parts={"all": np.insert(ends.reshape(-1, 2), 1, middles, axis=1)},
        slots=graph.slots[relations],
        entity_types=np.c_[np.searchsorted(entities, stated[:, 0]), stated[:, 1]],
    )


def first_turns(graph: Graph, facts: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """The turn at which each entity and each relation of the facts first appears."""
    never = np.iinfo(turns.dtype).max
    first = np.full(len(graph.entities) + len(graph.relations), never)
    for ids in (facts[:, 0], facts[:, 2], facts[:, 1] + len(graph.entities)):
        np.minimum.at(first, ids, turns)
    return first[first != never]
