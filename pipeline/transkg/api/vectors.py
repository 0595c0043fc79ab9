"""Writes entity vectors to a file."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from transkg.errors import InputError
from transkg.graph.labels import as_cell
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
