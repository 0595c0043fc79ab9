"""What the report shows of a model beyond its metrics. The report itself needs no torch."""

from typing import Any

import numpy as np
import pandas as pd

from transkg.evaluation.metrics import Evaluation
from transkg.graph.graph import HEAD, TAIL
from transkg.graph.labels import local_name
from transkg.graph.vocabulary import Kind
from transkg.models.base import Model
from transkg.models.embedding import Embedding
from transkg.query.judge import Judge
from transkg.query.predict import predict

RELATIONS, QUESTIONS, ANSWERS, MAPPED = 30, 8, 3, 800


def glimpse(model: Model, evaluation: Evaluation) -> dict[str, Any]:
    by_relation = pd.Series((1 / evaluation.ranks).mean(1)).groupby(evaluation.facts[:, 1])
    common = by_relation.size().sort_values(ascending=False, kind="stable")[:RELATIONS]
    judge, means = Judge(model), by_relation.mean()
    names = [model.graph.short_name("relations", r) for r in range(len(model.graph.relations))]
    names = names if len(set(names)) == len(names) else model.graph.relations
    firsts = [
        evaluation.facts[(evaluation.facts[:, 1] == r).argmax()] for r in common.index[:QUESTIONS]
    ]
    return {
        "relations": [[names[r], int(common[r]), round(float(means[r]), 4)] for r in common.index],
        "predictions": [_prediction(judge, fact) for fact in firsts],
        "map": _mapped(model) if isinstance(model, Embedding) else None,
    }


def _prediction(judge: Judge, fact: np.ndarray) -> dict[str, Any]:
    """A test fact's question, with the best answers that train lacks."""
    graph, side = judge.graph, judge.calibration.narrow_sides[fact[1]]
    kinds: tuple[Kind, ...] = ("entities", "relations", "entities")
    names = list(map(graph.short_name, kinds, fact))
    asked = [None if place == 2 * side else int(part) for place, part in enumerate(fact)]
    found = predict(judge, asked, ANSWERS, "train")
    answers = zip(
        found["tail" if side == TAIL else "head"], found["probability"], found["known"], strict=True
    )
    return {
        "question": [
            "?" if part is None else name for part, name in zip(asked, names, strict=True)
        ],
        "truth": names[2 * side],
        "answers": [
            [
                graph.vocabulary.text("entities", name).name or local_name(name),
                round(float(chance), 3),
                bool(known),
            ]
            for name, chance, known in answers
        ],
    }


def _mapped(model: Embedding) -> dict[str, Any]:
    """A sample that favours well-linked entities. One with no type is named by a slot that it fills."""
    graph, ends = model.graph, model.graph.train[:, ::2]
    degrees = model.links.degrees
    luck = np.random.default_rng(0).standard_exponential(len(degrees))
    chosen = np.sort(np.argsort(luck / np.sqrt(degrees + 1e-9))[:MAPPED])
    kinds = dict.fromkeys(chosen.tolist(), "")
    for side, role in ((HEAD, "head of {}"), (TAIL, "tail of {}")):
        for relation, entity in graph.train[np.isin(ends[:, side], chosen)][
            :, [1, 2 * side]
        ].tolist():
            kinds[entity] = role.format(graph.short_name("relations", relation))
    for entity, type_ in graph.entity_types[np.isin(graph.entity_types[:, 0], chosen)].tolist():
        kinds[entity] = graph.short_name("types", type_) if type_ else kinds[entity]
    vectors = model.exported(model.weights["entity"][chosen]).cpu().numpy().astype(float)
    return {
        "labels": [graph.short_name("entities", each) for each in chosen],
        "kinds": list(kinds.values()),
        "vectors": vectors.round(3).tolist(),
    }
