"""How far a scorer's probabilities and verdicts are from what test holds."""

import numpy as np

from transkg.graph.graph import best_of_each
from transkg.scoring.context import Context
from transkg.scoring.query_draw import QueryDraw
from transkg.scoring.search import best_answers

SHOWN, BINS = 10, 10  # the answers to a query that the error is measured on; their bins
QUERIES, PAIRS = 5000, 4 * 10**8  # at most so many queries, and queries × entities


def calibration_errors(context: Context, count: int = 0) -> dict[str, float]:
    """Expected calibration errors on about `count` queries, drawn without a look at valid or test.

    An answer is true if test has it. Those in valid, which the calibrator has seen, are left out,
    and the others' probabilities are those given that they are not in valid.
    """
    graph, count = context.graph, count or min(QUERIES, max(500, PAIRS // context.index.entities))
    queries = QueryDraw(context, count, seed=1).queries
    rows, triples, _ = best_answers(context.scorer.first_stage, queries, context.index, SHOWN)
    held_out, valid = context.judge(triples).probabilities, graph.splits["valid"]
    share = len(valid) / (len(graph.known) - len(graph.train))
    found = held_out * (1 - share) / (1 - held_out * share).clip(min=1e-9)
    truth, unseen = context.trained.known.contains(triples), ~graph.within(triples, valid)
    is_best = np.isin(np.arange(len(rows)), best_of_each(rows, held_out, 1))
    groups = {"error": True, "error_of_best": is_best, "error_above_half": found > 0.5}
    chosen = {name: unseen & each for name, each in groups.items()}
    errors = {name: _error(found[x], truth[x]) for name, x in chosen.items() if x.any()}
    return errors | {"answers_above_half": int(chosen["error_above_half"].sum())}


def _error(probabilities: np.ndarray, truth: np.ndarray) -> float:
    gaps = np.bincount((probabilities * BINS).astype(int), probabilities - truth)
    return round(float(np.abs(gaps).sum() / len(truth)), 4)


def right_verdicts(context: Context, true: np.ndarray, false: np.ndarray) -> np.ndarray:
    """(true + false,). Empty unless there are false triples too."""
    triples = np.r_[true, false][: None if len(false) else 0]
    verdicts = context.verdicts(triples, context.judge(triples))
    return verdicts == (np.arange(len(triples)) < len(true))
