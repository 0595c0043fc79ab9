"""Entity vectors: which are alike, and their files."""

import re
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd

from transkg.errors import InputError
from transkg.graph.graph import Graph
from transkg.graph.types import members
from transkg.query.frames import in_one_cell

WORD2VEC = (".txt", ".vec", ".w2v")


def similar(
    graph: Graph, vectors: np.ndarray, entity: int, k: int, type_: int | None
) -> pd.DataFrame:
    """By cosine."""
    others = np.flatnonzero(members(graph, type_ or 0) & (np.arange(len(vectors)) != entity))
    lengths = np.linalg.norm(vectors, axis=1).clip(min=1e-12)
    cosines = (vectors @ vectors[entity] / lengths / lengths[entity])[others]
    best = np.argsort(-cosines, kind="stable")[:k]
    labels = pd.array([graph.entities[each] for each in others[best]], dtype=object)
    return pd.DataFrame({"entity": labels, "similarity": cosines[best]})


def export(vectors: pd.DataFrame, path: Path) -> None:
    suffix, table = path.suffix.lower(), vectors.rename(columns=str)
    if suffix not in (".parquet", ".tsv", ".npz", *WORD2VEC):
        raise InputError(
            f"{path}: name it .parquet, .tsv, .npz or, for word2vec, {' '.join(WORD2VEC)}"
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    if suffix == ".parquet":
        table.reset_index().to_parquet(path, index=False)
    elif suffix == ".npz":
        with path.open("wb") as file:
            np.savez(file, labels=vectors.index.to_numpy(str), vectors=vectors.to_numpy())
    elif suffix == ".tsv":
        _write_text(
            path,
            "\t".join(["entity", *table.columns]),
            list(map(in_one_cell, table.index)),
            table,
            "\t",
        )
    else:  # in which a space ends the label
        labels = [re.sub(r"\s", lambda space: quote(space[0]), label) for label in table.index]
        _write_text(path, "{} {}".format(*table.shape), labels, table, " ")


def _write_text(path: Path, header: str, labels: list[str], table: pd.DataFrame, gap: str) -> None:
    line = gap.join(["%s", *["%.9g"] * table.shape[1]]) + "\n"  # nine digits restore a float32
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(header + "\n")
        rows = zip(labels, table.to_numpy(), strict=True)
        file.writelines(line % (label, *row.tolist()) for label, row in rows)
