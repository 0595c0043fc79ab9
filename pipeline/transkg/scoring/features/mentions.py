"""The rare words that the anchor and the candidate share, as cosines of TF-IDF vectors."""

from functools import cached_property
from itertools import product

import numpy as np
from scipy import sparse

from transkg.graph.graph import unique
from transkg.graph.index import Queries, TripleIndex
from transkg.scoring.feature import SparseFeature

MOST_HOLDERS = 200  # of a word, which bounds the pairs that it links


class Mentions(SparseFeature):
    columns = tuple(
        f"anchor's {own} and candidate's {other}"
        for own, other in product(("name", "text"), repeat=2)
    )
    about = "the rare words that the two entities' texts share"
    only_for = True

    @cached_property
    def matrices(self) -> list[tuple[sparse.csr_array, sparse.csr_array]]:
        """For each column, the anchors' (entities, words) and the candidates' (words, entities)."""
        words = self.model.graph.words
        rare = np.bincount(words.texts.indices, minlength=words.texts.shape[1]) <= MOST_HOLDERS
        own = [each[:, rare] for each in words]
        return list(product(own, [each.T.tocsr() for each in own]))

    def nonzero(
        self, index: TripleIndex, queries: Queries, pairs: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        found = [(own[queries.anchors] @ others).tocoo() for own, others in self.matrices]
        keys = [each.row * np.int64(index.entities) + each.col for each in found]
        linked = unique(keys[-1])  # a text includes the name, so the last has every pair
        values = np.zeros((len(found), len(linked)), np.float32)
        for column, own, each in zip(values, keys, found, strict=True):
            column[np.searchsorted(linked, own)] = each.data
        rows, candidates = np.divmod(linked, index.entities)
        return linked, values * (candidates != queries.anchors[rows])
