"""Each query's best candidates by the first stage, and the re-ranker's inputs for them."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch

from transkg.models.base.model import Tiles
from transkg.scoring.batch_scorer import BatchScorer
from transkg.scoring.feature import Feature

SPARE = 8  # candidates beyond those wanted, since a kernel rounds and the formula does not

OWN_COLUMNS = (
    "model's distance",
    "model's distance, behind the best",
    "first stage's distance",
    "first stage's distance, behind the best",
    "first stage's lead over the second",
)


class Shortlist:
    """It skips the answers in train and no others, so it depends on no filter. Candidates that tie
    with the first that is left out are left out too, so it depends on no order either.

    The arrays are (queries, places), best first. `listed` is false where a place stays empty.
    """

    def __init__(self, stage: BatchScorer, tiles: Tiles) -> None:
        self.stage, size = stage, stage.model.settings.shortlist
        rounded, candidates = stage.top_k(tiles, stage.model.index, size + SPARE)
        pairs = np.arange(len(candidates)).repeat(candidates.shape[1]), candidates.ravel()
        own = stage.model_distances(*pairs)
        exact = [
            each.cpu().numpy().reshape(rounded.shape)
            for each in (own, stage.distances(*pairs, own))
        ]
        keys = np.where(np.isfinite(rounded), exact[1], np.inf)
        order = keys.argsort(1)
        keys = np.take_along_axis(keys, order, 1)
        self.listed = keys[:, :size] < (keys[:, size, None] if keys.shape[1] > size else np.inf)
        self.candidates, self.own, self.distances = (
            np.take_along_axis(each, order[:, :size], 1) for each in (candidates, *exact)
        )

    def places_of(self, rows: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        """(n,): where each pair's candidate is on its query's list, or -1."""
        matches = (self.candidates[rows] == candidates[:, None]) & self.listed[rows]
        return np.where(matches.any(1), matches.argmax(1), -1)

    def inputs(
        self, features: Sequence[Feature], rows: np.ndarray, places: np.ndarray
    ) -> np.ndarray:
        """(n, k, OWN_COLUMNS and the features' columns), for (n, k) places on the lists of n rows."""
        stage, cells = self.stage, (rows[:, None], places)
        each_row, candidates = rows.repeat(places.shape[1]), self.candidates[cells].ravel()
        queries = stage.batch.queries.take(each_row)

        def values(feature: Feature) -> Sequence[Any]:
            if term := stage.terms.get(feature):
                return term.values(each_row, candidates)
            return feature.values(stage.model.index, queries, candidates)

        with ThreadPoolExecutor(torch.get_num_threads()) as pool:  # each feature works on one core
            found = list((pool.map if len(rows) > 1 else map)(values, features))
        columns = [each[cells].ravel() for each in self._own_columns()]
        columns += [column for each in found for column in each]
        return np.array(columns, np.float32).T.reshape(*places.shape, len(columns))

    def _own_columns(self) -> list[np.ndarray]:
        own, distances = (
            np.where(self.listed, each, each.max()) for each in (self.own, self.distances)
        )
        behind = distances - distances[:, :1]
        lead = np.broadcast_to(behind[:, :2].max(1, keepdims=True), behind.shape)
        has_second = self.listed.sum(1, keepdims=True) > 1
        return [own, own - own.min(1, keepdims=True), distances, behind, lead * has_second]
