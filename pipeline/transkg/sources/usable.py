"""Whether what was read, taken as a whole, is a graph to train on."""

import numpy as np

from transkg.errors import InputError
from transkg.graph.graph import SPLITS, Graph
from transkg.sources.notes import Notes, in_words


def check_graph(name: str, graph: Graph, notes: Notes) -> None:
    for split in ("all", *SPLITS):
        if (triples := graph.splits.get(split)) is None:
            continue
        what = f"{name}: it holds" if split == "all" else f"{name}: its {split} table holds"
        if not len(triples):
            raise InputError(f"{what} no triple between two entities. {_why_empty(notes)}".strip())
        if split in ("valid", "test") and np.isin(triples[:, 1], graph.train[:, 1]).mean() < 0.5:
            raise InputError(
                f"{what} mostly relations that train lacks. "
                "Are the columns of all its tables in the same order, or named by a header?"
            )
        if split == "valid" and (seen := int(graph.within(triples, graph.train).sum())):
            overlap = f"{seen:,} of the {len(triples):,} triples of valid are in train too"
            if 2 * seen > len(triples):
                raise InputError(
                    f"{name}: {overlap}, so valid can measure nothing; remove them from train"
                )
            notes.tell(f"{overlap}.")


def _why_empty(notes: Notes) -> str:
    if not notes.skipped.total():
        return ""
    classes = (
        " Links between classes, such as rdfs:subClassOf and owl:someValuesFrom restrictions, are "
        "schema: to embed an ontology, write them out as a table of head, relation and tail."
    )
    return f"Skipped: {in_words(notes.skipped)}.{classes if notes.skipped['schema'] else ''}"
