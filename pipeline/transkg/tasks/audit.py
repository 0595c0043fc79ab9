"""Stated triples that look wrong, each with its reasons and a better value."""

import numpy as np
import pandas as pd
from scipy.special import expit

from transkg.graph.graph import best_of_each
from transkg.progress import notice
from transkg.scoring.context import Context
from transkg.scoring.search import best_answers
from transkg.tasks.answers import Answers, capped
from transkg.tasks.objections import objections
from transkg.tasks.suspicion import suspicion

LISTED, STANDS_OUT = 0.1, 0.75  # from which suspicion on a triple is listed, and stands out
EXCEPTION, RARE = 0.25, 0.01  # the least suspicion of a triple that breaks what all but so few keep
ENOUGH = 25  # queries of a relation, to tell what is rare
CANDIDATES = 5  # for the better value


def audit(context: Context, k: int, per_relation: int | None, relations: np.ndarray) -> Answers:
    graph = context.graph
    triples = graph.distinct(graph.train[np.isin(graph.train[:, 1], relations)]).astype(np.int64)
    wrong = np.maximum(
        expit(suspicion(context, triples)), EXCEPTION * _exceptions(context, triples)
    )
    order = np.argsort(-wrong, kind="stable")[: np.count_nonzero(wrong > LISTED)]
    if not (wrong > STANDS_OUT).any():
        faint = " Those listed are only doubts." * bool(len(order))
        notice(f"Nothing stands out among {len(triples):,} stated triples.{faint}")
    # Twice as many, since both of two rival values look suspect, and only the worse is listed.
    worst = order[capped(triples[order], 2 * k, per_relation and 2 * per_relation)]
    better = _better_values(context, triples[worst])
    suggested = context.index.triples(context.queries(triples[worst])[0], better)[better >= 0]
    (kept,) = np.nonzero(~graph.within(triples[worst], suggested))
    kept = kept[capped(triples[worst[kept]], k, per_relation)]
    triples, wrong, better = triples[worst[kept]], wrong[worst[kept]], better[kept]

    logits, reasons = context.judge(triples).logits, []
    for found, entity in zip(objections(context, triples), better.tolist(), strict=True):
        texts = [each.text for each in found] or ["low score: little speaks for it"]
        if entity >= 0 and not any(entity in x[::2] for each in found for x in each.support):
            texts.append(f"better value: {graph.short_name('entities', entity)}")
        reasons.append("; ".join(texts))
    more = {"suspicion": wrong, "reason": pd.array(reasons, dtype=object), "suggested": better}
    return Answers(triples, context.scorer.scores(triples), logits, more)


def _exceptions(context: Context, triples: np.ndarray) -> np.ndarray:
    """(n,): whether each is a further value, or a type clash, where its relation hardly has any.

    The trees have too few examples of a small relation to be sure of these.
    """
    index, relations = context.index, triples[:, 1]
    clashes = context.declared.clashes(triples).any(1)
    found = clashes & (np.bincount(relations, clashes) < RARE * np.bincount(relations))[relations]
    queries = context.queries(triples)[0]
    answers = index.answer_counts(queries)
    fewer, as_many = (context.slots.at_least(queries.relations, answers - n) for n in (1, 0))
    return found | ((answers > 1) & (as_many - 1 < RARE * fewer) & (fewer > ENOUGH))


def _better_values(context: Context, triples: np.ndarray) -> np.ndarray:
    """(n,): the entity that would probably be right on each triple's functional side, or -1.

    The suspects do not count as stated here, since each would speak against its own replacement.
    """
    graph, better = context.graph, np.full(len(triples), -1)
    if not len(triples) or len(triples) == len(graph.train):
        return better
    without = context.without(triples)
    queries = context.queries(triples)[0]
    rows, others, _ = best_answers(without.scorer.first_stage, queries, context.index, CANDIDATES)
    # An answer that is already stated is the better one only if it leaves room for no other.
    room = context.slots.room(queries, np.ones(len(triples), bool))
    full = room.is_full & (room.answers == 1)
    own, stated = context.index.answers(queries.take(full), range(len(graph.entities)))
    own = np.flatnonzero(full)[own]
    rows, others = np.r_[rows, own], np.r_[others, context.index.triples(queries.take(own), stated)]
    found = without.judge(others).logits
    is_rival = np.arange(len(rows)) >= len(rows) - len(own)
    sound = np.flatnonzero((found > without.judge(triples).logits[rows]) & ((found > 0) | is_rival))
    best = sound[best_of_each(rows[sound], found[sound], 1)]
    better[rows[best]] = context.queries(others[best])[1]
    return better
