"""Entity vectors, out to a file and in from a frame."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import torch

from transkg.api.names import Names
from transkg.errors import InputError
from transkg.graph.graph import Graph
from transkg.graph.labels import as_cell
from transkg.progress import notice
from transkg.settings.parts import model_class
from transkg.settings.run import RunSettings
from transkg.sources.tables.grid import cell_text
from transkg.writing import whole

WORD2VEC = (".txt", ".vec", ".w2v")
FIRST_LINES = re.compile(rb"entity\t0\s|\d+ \d+\n\S+ \S*[.e]")  # of our TSV, and of word2vec


def export(vectors: pd.DataFrame, path: Path) -> None:
    suffix, table = path.suffix.lower(), vectors.rename(columns=str)
    if suffix not in (".parquet", ".tsv", ".npz", *WORD2VEC):
        raise InputError(
            f"{path}: name it .parquet, .tsv, .npz or, for word2vec, {' '.join(WORD2VEC)}"
        )
    if path.is_file() and path.stat().st_size and not _holds_vectors(path):
        raise InputError(f"{path} exists, and holds something other than vectors; name a new file")
    with whole(path) as draft, draft.open("wb") as file:
        if suffix == ".parquet":
            table.reset_index().to_parquet(file, index=False)
        elif suffix == ".npz":
            np.savez_compressed(file, labels=table.index.to_numpy(str), vectors=table.to_numpy())
        elif suffix == ".tsv":
            file.writelines(_lines(["entity", *table.columns], table.rename(as_cell), "\t"))
        else:
            file.writelines(_lines(list(map(str, table.shape)), table.rename(_one_word), " "))


def starting_vectors(
    init: pd.DataFrame, graph: Graph, run: RunSettings, has_dim: bool
) -> tuple[tuple[np.ndarray, np.ndarray], int]:
    """The entities that `init` has with their vectors; and the `dim` that fits them."""
    if not run.learns:
        raise InputError(f"init: {run.model} has no vectors")
    if not isinstance(init, pd.DataFrame) or not init.index.is_unique:
        raise InputError("init: expected a DataFrame with one row for each entity, indexed by id")
    vectors = init.apply(pd.to_numeric, errors="coerce").to_numpy(np.float32)
    if not vectors.size or not np.isfinite(vectors).all():
        raise InputError("init: the index must hold the ids, and every cell a finite number")
    entities = Names(graph, "entities").numbers(list(map(cell_text, init.index)))
    if not (known := entities >= 0).any():
        raise InputError(f"init: its index has none of the entities, such as {graph.entities[0]!r}")
    if lacking := len(graph.entities) - known.sum():
        notice(f"init lacks {lacking:,} entities, which start at random.")

    model: Any = model_class(run.source)(graph, run)
    width = model.exported(torch.zeros(1, *model.tables["entity"].row_shape)).shape[1]
    dim, rest = divmod(vectors.shape[1] * run.dim, width)
    if rest or (has_dim and dim != run.dim):
        raise InputError(
            f"init: its vectors have {vectors.shape[1]} numbers, and those of {run.model} with "
            f"dim {run.dim} have {width}"
        )
    return (entities[known], vectors[known]), dim


def _holds_vectors(path: Path) -> bool:
    """Whether an earlier export wrote the file."""
    with suppress(ValueError, zipfile.BadZipFile):
        if path.suffix.lower() == ".parquet":
            return pq.read_schema(path).names[:2] == ["entity", "0"]
        with path.open("rb") as file:
            if path.suffix.lower() == ".npz":
                return zipfile.ZipFile(file).namelist() == ["labels.npy", "vectors.npy"]
            return bool(FIRST_LINES.match(file.read(2**10)))
    return False


def _one_word(label: str) -> str:
    return re.sub(r"\s", lambda space: quote(space[0]), label)


def _lines(header: list[str], table: pd.DataFrame, gap: str) -> Iterator[bytes]:
    line = gap.join(["%s", *["%.9g"] * table.shape[1]]) + "\n"  # nine digits restore a float32
    yield f"{gap.join(header)}\n".encode()
    for label, row in zip(table.index, table.to_numpy(), strict=True):
        yield (line % (label, *row.tolist())).encode()
