"""The entities whose vectors are most alike."""

import numpy as np

from transkg.graph.types import members
from transkg.scoring.scorer import Scorer


def similar(scorer: Scorer, entity: int, k: int, type_: int) -> tuple[np.ndarray, np.ndarray]:
    """The best `k` other entities of that type, and their cosines with this one."""
    vectors = scorer.model.entity_vectors()
    others = np.flatnonzero(members(scorer.graph, type_) & (np.arange(len(vectors)) != entity))
    lengths = np.linalg.norm(vectors, axis=1).clip(min=1e-12)
    cosines = (vectors @ vectors[entity] / lengths / lengths[entity])[others]
    best = np.argsort(-cosines, kind="stable")[:k]
    return others[best], cosines[best]
