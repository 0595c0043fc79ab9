"""Entity vectors: which are alike, and their files."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd

from transkg.errors import InputError
from transkg.graph.graph import Graph
from transkg.graph.types import members
from transkg.query.frames import in_one_cell
from transkg.writing import whole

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
    with whole(path) as draft, draft.open("wb") as file:
        if suffix == ".parquet":
            table.reset_index().to_parquet(file, index=False)
        elif suffix == ".npz":
            np.savez(file, labels=table.index.to_numpy(str), vectors=table.to_numpy())
        elif suffix == ".tsv":
            file.writelines(_lines(["entity", *table.columns], table.rename(in_one_cell), "\t"))
        else:
            file.writelines(_lines(list(map(str, table.shape)), table.rename(_one_word), " "))


def _one_word(label: str) -> str:
    return re.sub(r"\s", lambda space: quote(space[0]), label)


def _lines(header: list[str], table: pd.DataFrame, gap: str) -> Iterator[bytes]:
    line = gap.join(["%s", *["%.9g"] * table.shape[1]]) + "\n"  # nine digits restore a float32
    yield f"{gap.join(header)}\n".encode()
    for label, row in zip(table.index, table.to_numpy(), strict=True):
        yield (line % (label, *row.tolist())).encode()
