"""Path rules in words."""

from string import ascii_uppercase

import numpy as np
import pandas as pd

from transkg.graph.graph import Graph
from transkg.rules.mining import measure
from transkg.scoring.context import Context

QUERIES = 200_000  # that a rule's support is counted on, at most


def rule_table(context: Context, relations: np.ndarray) -> pd.DataFrame:
    """The rules of those relations' functional sides, the most confident of each relation first."""
    graph, index, rules = context.graph, context.index, context.rules
    (own,) = np.nonzero(np.isin(rules.relations[:, 0], context.functional_relations(relations)))
    table, keys = rules.relations[own], index.adjacency.keys
    keys = keys[np.isin(keys // index.entities, table[:, 0])]
    asked = index.queries_of(keys[:: len(keys) // QUERIES + 1])
    support = measure(index, table, asked)[0].astype(int)
    heads = (table[:, 0] % index.relations).tolist()
    columns = {"relation": [graph.relations[each] for each in heads]}
    if graph.has_names:
        columns["relation_name"] = [graph.name("relations", each) for each in heads]
    frame = pd.DataFrame(columns | {"rule": [in_words(graph, x) for x in table]}, dtype=object)
    frame = frame.assign(confidence=rules.confidences[own], support=support)
    return frame.iloc[np.lexsort((-support, -rules.confidences[own], heads))].reset_index(drop=True)


def in_words(graph: Graph, rule: np.ndarray, link: str = "if") -> str:
    """Such as "X livesIn Y if X worksFor A and A seat Y"."""
    count, (head, *body) = len(graph.relations), rule[rule >= 0].tolist()
    if head >= count:  # it leads from the tail to the head
        body = [(step + count) % (2 * count) for step in reversed(body)]
    ends = ["X", *ascii_uppercase[: len(body) - 1], "Y"]
    atoms = [
        f"{a} {graph.short_name('relations', step % count)} {b}"
        for at, step in enumerate(body)
        for a, b in [ends[at : at + 2][:: 1 if step < count else -1]]
    ]
    return f"X {graph.short_name('relations', head % count)} Y {link} {' and '.join(atoms)}"
