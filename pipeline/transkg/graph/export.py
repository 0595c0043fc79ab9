"""The split as TSV files of labels, for other tools."""

from pathlib import Path

import numpy as np

from transkg.graph.graph import SPLITS, Graph
from transkg.graph.labels import as_cell

ROWS_AT_ONCE = 2**18


def write_tables(graph: Graph, folder: Path, labelled: set[str]) -> None:
    """Negatives of `labelled` splits stay in their tables, marked -1. Others go in separate files."""
    entities, relations = (
        np.array(list(map(as_cell, labels)), object) for labels in (graph.entities, graph.relations)
    )

    def write(name: str, *sections: tuple[np.ndarray, str]) -> None:
        with (folder / f"{name}.tsv").open("w", encoding="utf-8", newline="\n") as file:
            for triples, mark in sections:
                for start in range(0, len(triples), ROWS_AT_ONCE):
                    heads, middles, tails = triples[start : start + ROWS_AT_ONCE].T
                    rows = zip(entities[heads], relations[middles], entities[tails], strict=True)
                    file.write("".join([f"{h}\t{r}\t{t}{mark}\n" for h, r, t in rows]))

    for name in SPLITS:
        true, false = graph.splits[name], graph.splits.get(f"{name}_false")
        if false is not None and name in labelled:
            write(name, (true, "\t1"), (false, "\t-1"))
        else:
            write(name, (true, ""))
            if false is not None:
                write(f"{name}_false", (false, ""))
