"""Which triples of valid a run may fit weights on, and which are left to measure it by."""

import numpy as np

from transkg.graph.graph import Graph

FITTED = 3 / 4  # of valid, for the weights of evidence


def shuffled(graph: Graph, split: str) -> np.ndarray:
    """In the same order whatever the seed, so that runs can be compared check by check."""
    triples = graph.splits[split].astype(np.int64)
    return triples[np.random.default_rng(0).permutation(len(triples))]


def first_three_quarters(graph: Graph) -> np.ndarray:
    """What the weights of evidence are fitted on."""
    return shuffled(graph, "valid")[: int(FITTED * len(graph.splits["valid"]))]


def last_quarter(graph: Graph) -> np.ndarray:
    """What evidence is never fitted on, and so what runs with and without it are compared on."""
    return shuffled(graph, "valid")[int(FITTED * len(graph.splits["valid"])) :]


def unfitted(graph: Graph, evidence: bool) -> np.ndarray:
    """What no weights were fitted on: all of valid, unless the run has evidence."""
    return last_quarter(graph) if evidence else shuffled(graph, "valid")
