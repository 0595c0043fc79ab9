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
CANDIDATES = 5  # for the better value


def audit(context: Context, k: int, per_relation: int | None, relations: np.ndarray) -> Answers:
    graph = context.graph
    triples = graph.distinct(graph.train[np.isin(graph.train[:, 1], relations)]).astype(np.int64)
    wrong = expit(suspicion(context, triples))
    order = np.argsort(-wrong, kind="stable")[: np.count_nonzero(wrong > LISTED)]
    if not (wrong > STANDS_OUT).any():
        faint = " Those listed are only doubts." * bool(len(order))
        notice(f"Nothing stands out among {len(triples):,} stated triples.{faint}")
    worst = order[capped(triples[order], k, per_relation)]
    triples, wrong = triples[worst], wrong[worst]
    logits = context.judge(triples).logits

    better, reasons = _better_values(context, triples), []
    for found, entity in zip(objections(context, triples), better.tolist(), strict=True):
        texts = [each.text for each in found] or ["low score: little speaks for it"]
        if entity >= 0 and not any(entity in x[::2] for each in found for x in each.support):
            texts.append(f"better value: {graph.short_name('entities', entity)}")
        reasons.append("; ".join(texts))
    more = {"suspicion": wrong, "reason": pd.array(reasons, dtype=object), "suggested": better}
    return Answers(triples, context.scorer.scores(triples), logits, more)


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
