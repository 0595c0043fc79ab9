"""A dense subgraph of a large graph. Triples drawn at random would rarely share an entity."""

from dataclasses import replace

import numpy as np

from transkg.graph.graph import Graph
from transkg.settings.data import SampleSettings

PEELED_PER_ROUND = 0.15


def dense_sample(graph: Graph, size: SampleSettings) -> Graph:
    """Peel off the least connected entities until few enough remain, then thin their triples."""
    random = np.random.default_rng(size.seed)
    triples = graph.splits["all"]
    while True:
        degrees = np.bincount(triples[:, ::2].ravel(), minlength=len(graph.entities))
        present = np.flatnonzero(degrees)
        if len(present) <= size.entities:
            break
        peeled = min(len(present) - size.entities, int(PEELED_PER_ROUND * len(present)) + 1)
        order = np.argpartition(degrees[present] + random.random(len(present)), peeled)
        degrees[present[order[:peeled]]] = 0
        triples = triples[(degrees[triples[:, 0]] > 0) & (degrees[triples[:, 2]] > 0)]

    if len(triples) > size.triples:
        positions = random.permutation(len(triples))
        # One triple of each entity and relation is kept before any other.
        needed = np.zeros(len(triples), bool)
        needed[first_positions(graph, triples, positions)] = True
        triples = triples[np.sort(np.lexsort((positions, ~needed[positions]))[: size.triples])]
    return _restricted(graph, triples)


def _restricted(graph: Graph, triples: np.ndarray) -> Graph:
    entities, ends = np.unique(triples[:, ::2], return_inverse=True)
    relations, middles = np.unique(triples[:, 1], return_inverse=True)
    stated = graph.entity_types[np.isin(graph.entity_types[:, 0], entities)]
    labels = [graph.entities[number] for number in entities]
    return replace(
        graph,
        entities=labels,
        vocabulary=graph.vocabulary.only("entities", labels),
        relations=[graph.relations[number] for number in relations],
        splits={"all": np.insert(ends.reshape(-1, 2), 1, middles, axis=1)},
        slots=graph.slots[relations],
        entity_types=np.c_[np.searchsorted(entities, stated[:, 0]), stated[:, 1]],
    )


def first_positions(graph: Graph, triples: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """The lowest position of each entity and relation that occurs in the (n, 3) triples.

    `positions` is (n,): each triple's place in a shuffled order.
    """
    never = np.iinfo(positions.dtype).max
    first = np.full(len(graph.entities) + len(graph.relations), never)
    for ids in (triples[:, 0], triples[:, 2], triples[:, 1] + len(graph.entities)):
        np.minimum.at(first, ids, positions)
    return first[first != never]
