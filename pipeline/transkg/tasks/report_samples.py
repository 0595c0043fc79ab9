"""What the report shows of a scorer beyond its metrics. The report itself needs no torch."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from transkg.graph.graph import ANSWER, HEAD, KINDS, TAIL
from transkg.scoring.context import Context
from transkg.scoring.scorer import Scorer
from transkg.tasks.predict import OPEN, predict

RELATIONS, QUERIES, ANSWERS, MAPPED = 30, 8, 3, 800


def report_samples(scorer: Scorer, triples: np.ndarray, ranks: np.ndarray) -> dict[str, Any]:
    """From the (n, 3) triples of test and their (n, 2) ranks."""
    graph, context = scorer.graph, Context(scorer)
    by_relation = pd.Series((1 / ranks).mean(1)).groupby(triples[:, 1])
    common = by_relation.size().sort_values(ascending=False, kind="stable")[:RELATIONS]
    means = by_relation.mean()
    names = [graph.short_name("relations", r) for r in range(len(graph.relations))]
    names = names if len(set(names)) == len(names) else graph.relations
    firsts = [triples[(triples[:, 1] == r).argmax()] for r in common.index[:QUERIES]]
    return {
        "relations": [[names[r], int(common[r]), round(float(means[r]), 4)] for r in common.index],
        "predictions": [_prediction(context, triple) for triple in firsts],
        "map": _mapped(scorer) if scorer.model.learnt else None,
    }


def _prediction(context: Context, triple: np.ndarray) -> dict[str, Any]:
    """A test triple's query, with the best answers that train lacks."""
    graph, column = context.graph, ANSWER[context.sides(triple[None])[0]]
    names = list(map(graph.short_name, KINDS, triple, strict=True))
    query = np.where(np.arange(3) == column, OPEN, triple)
    found, _, logits, _ = predict(context, query[None], ANSWERS)
    answers = zip(
        found[:, column], expit(logits), context.scorer.known.contains(found), strict=True
    )
    return {
        "query": ["?" if at == column else name for at, name in enumerate(names)],
        "truth": names[column],
        "answers": [
            [graph.short_name("entities", entity), round(float(probability), 3), bool(known)]
            for entity, probability, known in answers
        ],
    }


def _mapped(scorer: Scorer) -> dict[str, Any]:
    """A sample that favours well-linked entities. One with no type is named by a slot that it fills."""
    graph, degrees = scorer.graph, scorer.index.degrees
    noise = np.random.default_rng(0).standard_exponential(len(degrees))
    chosen = np.sort(np.argsort(noise / np.sqrt(degrees + 1e-9))[:MAPPED])
    kinds = dict.fromkeys(chosen.tolist(), "")
    for side, role in ((HEAD, "head of {}"), (TAIL, "tail of {}")):
        theirs = graph.train[np.isin(graph.train[:, ANSWER[side]], chosen)]
        for entity, relation in dict(theirs[:, [ANSWER[side], 1]].tolist()).items():
            kinds[entity] = role.format(graph.short_name("relations", relation))
    for entity, type_ in graph.entity_types[np.isin(graph.entity_types[:, 0], chosen)].tolist():
        kinds[entity] = graph.short_name("types", type_) if type_ else kinds[entity]
    return {
        "labels": [graph.short_name("entities", each) for each in chosen],
        "kinds": list(kinds.values()),
        "vectors": scorer.model.entity_vectors(chosen).astype(float).round(3).tolist(),
    }
