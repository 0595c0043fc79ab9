"""The best answers to one question."""

import numpy as np
import pandas as pd

from transkg.evaluation.ranking import blocks
from transkg.graph.graph import HEAD, TAIL
from transkg.query.judge import Judge

SPARE = 5  # candidates beyond those wanted, since the search rounds and the final scores do not


def predict(judge: Judge, fact: list[int | None], k: int, known: str) -> pd.DataFrame:
    """`fact` is a head, a relation and a tail, of which one is None."""
    calibration, question = judge.calibration, np.array([[part or 0 for part in fact]])
    if fact[1] is None:
        facts = question.repeat(len(judge.graph.relations), axis=0)
        facts[:, 1] = np.arange(len(facts))
        facts = facts[~judge.holds(facts, known) & judge.sensible(facts)]
        scores, logits = calibration.scores(facts), calibration.relation_logits(facts)
    else:
        side = HEAD if fact[0] is None else TAIL
        (block,) = blocks(judge.model, judge.model.ids(question), side)
        facts = judge.answers(block, known, k + SPARE, judge.search)
        scores = calibration.scores(facts, side)
        logits = calibration.logits(facts, side, scores)
    best = np.argsort(-(logits if fact[1] is None else scores), kind="stable")[:k]
    marks = {} if known == "all" else {"known": judge.holds(facts[best], "all")}
    return judge.frame(
        facts[best], scores[best], logits[best], **marks, **judge.support(facts[best])
    )
