"""Random numbers that depend on a triple's labels and a seed alone, not on the rest of the graph."""

from zlib import crc32

import numpy as np

from transkg.graph.graph import Graph


def draws(graph: Graph, triples: np.ndarray, grouped: np.ndarray, seed: int) -> np.ndarray:
    """A uniform integer in [0, 2⁶³) for each of the (n, 3) triples.

    Triples of the `grouped` relations get that of their two entities, whichever is the head.
    """
    entities, relations = (_hashed(each, seed) for each in (graph.entities, graph.relations))
    heads, middles, tails = (
        entities[triples[:, 0]],
        relations[triples[:, 1]],
        entities[triples[:, 2]],
    )
    by_pair = np.isin(triples[:, 1], grouped)
    middles[by_pair] = 0
    turned = by_pair & (heads > tails)
    heads[turned], tails[turned] = tails[turned], heads[turned]
    return (_mixed(_mixed(heads + middles) + tails) >> np.uint64(1)).view(np.int64)


def _hashed(labels: list[str], seed: int) -> np.ndarray:
    sums = (crc32(label.encode(errors="surrogatepass")) for label in labels)
    return _mixed(np.fromiter(sums, np.uint64, len(labels)) + _mixed(np.array([seed], np.uint64)))


def _mixed(values: np.ndarray) -> np.ndarray:
    """SplitMix64. A CRC is linear, so by itself it gives similar labels related numbers."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values ^= values >> np.uint64(shift)
        values *= np.uint64(factor)
    return values ^ (values >> np.uint64(31))
