"""What each feature found for a triple, and how much that moved its score."""

from typing import NamedTuple

import numpy as np

from transkg.graph.graph import ANSWER
from transkg.scoring.heads import LinearHead
from transkg.scoring.scorer import Scorer
from transkg.scoring.shortlist import OWN_COLUMNS


class Reasons(NamedTuple):
    values: dict[str, np.ndarray]  # by column, each (n,)
    effects: dict[str, np.ndarray]  # by feature, each (n,): above 0 if it speaks for the triple


def reasons(scorer: Scorer, triples: np.ndarray, side: int) -> Reasons:
    """A feature's effect is what the score would lose if its columns were all 0, as they are where
    it finds nothing. The re-ranker's other inputs are held still. `Scorer.support` has the paths.
    """
    assert isinstance(scorer.head, LinearHead)
    names, queries = scorer.model.settings.feature_names, scorer.index.queries(triples, side)
    weights, (values, effects) = scorer.head.weights[queries.relations], Reasons({}, {})
    candidates, weighed = triples[:, ANSWER[side]].astype(np.int64), 1
    for name, feature in zip(names, scorer.features, strict=True):
        own = np.array(feature.values(scorer.index, queries, candidates), np.float32)
        values |= zip(feature.columns, own, strict=True)
        count = feature.first_stage_columns
        effects[name] = (weights[:, weighed : weighed + count] * own[:count].T).sum(1)
        weighed += count

    if reranker := scorer.reranker:
        for shortlist, places in scorer.shortlists(triples, side):
            batch, listed = shortlist.stage.batch, places >= 0
            rows, first = batch.places[listed], len(OWN_COLUMNS)
            inputs = shortlist.inputs(scorer.features, batch.rows[listed], places[listed, None])
            whole = reranker.corrections(inputs, queries.relations[rows])
            for name, feature in zip(names, scorer.features, strict=True):
                without = inputs.copy()
                without[..., first : (first := first + len(feature.columns))] = 0
                lost = whole - reranker.corrections(without, queries.relations[rows])
                effects[name][rows] += lost[:, 0]
    return Reasons(values, effects)
