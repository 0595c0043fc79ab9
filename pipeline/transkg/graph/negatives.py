"""Negative triples for classification, for datasets that label none of their own."""

from dataclasses import replace

import numpy as np

from transkg.graph.graph import LABELLED_FALSE, Graph, among, unique

ATTEMPTS = 100  # at each source of replacements


def with_false_triples(graph: Graph, random: np.random.Generator) -> Graph:
    """Give valid and test one negative per triple, unless the dataset labels its own."""
    names = [name for name in ("valid", "test") if name in graph.splits]
    missing = [name for name in names if f"{name}_false" not in graph.splits]
    if labelled := [each for name, each in graph.splits.items() if name.endswith("_false")]:
        false = graph.distinct(np.concatenate(labelled))
        graph = replace(graph, splits=graph.splits | {LABELLED_FALSE: false})
    if not missing:
        return graph
    known = unique(graph.keys(graph.known))
    made = {
        f"{name}_false": _corrupted(graph, graph.splits[name], known, random) for name in missing
    }
    return replace(graph, splits=graph.splits | made)


def _corrupted(
    graph: Graph, triples: np.ndarray, known: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """The (n, 3) triples in order, each with one end replaced, less any that cannot be made false.

    Replacements come from `triples` themselves, so that train's statistics cannot tell positives
    from negatives. Entities drawn from train would give the negatives away: where an entity occurs
    only once with a relation, a held-out triple's entity is one that train lacks there.
    """
    order = np.argsort(triples[:, 1], kind="stable")
    sizes = np.bincount(triples[:, 1])
    starts = np.cumsum(sizes) - sizes

    def same_relation(relations: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return triples[order[starts[relations] + random.integers(sizes[relations])], columns]

    def same_split(relations: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return triples[random.integers(len(triples), size=len(columns)), columns]

    def any_entity(relations: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return random.integers(len(graph.entities), size=len(columns))

    negatives, waiting = triples.copy(), np.arange(len(triples))
    for draw in (same_relation, same_split, any_entity):
        for _ in range(ATTEMPTS):
            tries, columns = triples[waiting], 2 * random.integers(2, size=len(waiting))
            tries[np.arange(len(tries)), columns] = draw(tries[:, 1], columns)
            negatives[waiting] = tries
            waiting = waiting[among(graph.keys(tries), known) | (tries[:, 0] == tries[:, 2])]
    return np.delete(negatives, waiting, axis=0)
