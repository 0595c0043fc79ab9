"""The words of the entities' names and descriptions, weighted by TF-IDF."""

import re
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import sparse

WORD = re.compile(r"[^\W_]{2,}")
LONGEST = 1000  # characters of a text that count


class Words(NamedTuple):
    """Both are (entities, words), with rows of length 1 or 0."""

    names: sparse.csr_array
    texts: sparse.csr_array  # the name and the description together


def tf_idf(names: list[str], descriptions: list[str]) -> Words:
    """A word that only one entity has links it to no other, and is left out."""
    numbers: dict[str, int] = {}
    found = [WORD.findall(text[:LONGEST].casefold()) for text in names + descriptions]
    columns = [numbers.setdefault(word, len(numbers)) for word in chain.from_iterable(found)]
    rows = np.arange(len(found)).repeat(list(map(len, found)))
    counts = sparse.csr_array(
        (np.ones(len(rows), np.float32), (rows, columns)), (len(found), len(numbers))
    )
    in_names, in_texts = counts[: len(names)], counts[: len(names)] + counts[len(names) :]
    holders = np.bincount(in_texts.indices, minlength=len(numbers))
    rarities = sparse.diags_array(np.log1p(len(names) / holders))

    def weighted(matrix: sparse.csr_array) -> sparse.csr_array:
        matrix = matrix.log1p() @ rarities
        lengths = np.sqrt((matrix * matrix).sum(axis=1)).clip(min=1e-9)
        return sparse.csr_array(sparse.diags_array(1 / lengths) @ matrix, dtype=np.float32)[
            :, holders > 1
        ]

    return Words(weighted(in_names), weighted(in_texts))
