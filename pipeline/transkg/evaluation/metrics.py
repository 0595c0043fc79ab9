"""A run's metrics. docs/evaluation.md defines each figure."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from transkg.evaluation.calibration import calibration_errors, right_verdicts
from transkg.evaluation.classification import accuracies
from transkg.evaluation.ranking import rank, rank_each
from transkg.graph.graph import SIDES
from transkg.graph.holdout import first_three_quarters, last_quarter, shuffled
from transkg.graph.index import TripleIndex
from transkg.graph.statistics import CATEGORIES, categories
from transkg.graph.types import SlotTypes
from transkg.scoring.context import Context
from transkg.scoring.scorer import Scorer

# Past this many test triples × entities, which would take an hour on two cores, a sample is ranked.
MOST_PAIRS, SAMPLE = 10**12, 5000
JUDGED = 20_000  # true triples of test, at most, whose verdicts are counted
RECALLED = 2000  # test triples on which the shortlist's recall is measured


class Evaluation(NamedTuple):
    metrics: dict[str, Any]
    triples: np.ndarray  # (n, 3): those of test that were ranked
    ranks: np.ndarray  # (n, 2): the filtered rank of each head and tail


def evaluate(scorer: Scorer, hits_at: Sequence[int], most: int | str = "auto") -> Evaluation:
    """`most` is the `evaluate.facts` setting."""
    graph = scorer.graph
    if most == "auto" and len(graph.splits["test"]) * len(graph.entities) > MOST_PAIRS:
        most = SAMPLE
    sample = slice(most if isinstance(most, int) else None)
    test = shuffled(graph, "test")[sample]
    metrics, ranks = link_prediction(scorer, test, scorer.known, hits_at)
    accuracy = accuracies(scorer, "valid", "test")
    classification: dict[str, Any] = {"accuracy": accuracy.get("test", [])}
    calibration = {}
    if scorer.calibrator and scorer.calibrator.held_out:
        context, judged = (
            Context(scorer),
            (shuffled(graph, x)[:JUDGED] for x in ("test", "test_false")),
        )
        classification["verdict_accuracy"] = right_verdicts(context, *judged)
        calibration = calibration_errors(context)
    counts = metrics.pop("test_facts")
    if len(test) < len(graph.splits["test"]):
        counts["sampled_from"] = len(graph.splits["test"])
    metrics |= {
        "classification": _means(classification),
        "calibration": calibration,
        "valid": _means(_on_valid(scorer, sample) | {"accuracy": accuracy.get("valid", [])}),
        "test_facts": counts,
    }
    return Evaluation({name: group for name, group in metrics.items() if group}, test, ranks)


def link_prediction(
    scorer: Scorer,
    triples: np.ndarray,
    known: TripleIndex,
    hits_at: Sequence[int],
    types: SlotTypes | None = None,
) -> tuple[dict[str, Any], np.ndarray]:
    """The figures that come from ranks, and the (n, 2) filtered ranks. `types` as in `rank_each`."""
    graph, head = scorer.graph, scorer.head
    scorers = [scorer, Scorer(scorer.model)][: 2 if head else 1]
    (raw, ranks), *alone = rank_each(scorers, triples, known, types=types)
    category = categories(graph)[triples[:, 1]]
    metrics = {
        "filtered": summary(ranks, hits_at),
        "raw": summary(raw, hits_at),
        "unlinked": summary(ranks[~graph.linked(triples)], hits_at),
        **({f"without_{head.name}": summary(alone[0].filtered, hits_at)} if head else {}),
        "shortlist": _means({"recall": _shortlisted(scorer, triples[:RECALLED])}),
        "hits_at_10_by_category": {
            name: _means({c: ranks[category == n, side] <= 10 for n, c in enumerate(CATEGORIES)})
            for name, side in SIDES.items()
        },
        "test_facts": {"all": len(triples), "unseen": int(graph.unseen(triples).sum())},
    }
    return {name: group for name, group in metrics.items() if group}, ranks


def summary(ranks: np.ndarray, hits_at: Sequence[int]) -> dict[str, float]:
    hits = {f"hits_at_{k}": ranks <= k for k in sorted({*hits_at, 10})}
    return _means({"mr": ranks, "mrr": 1 / ranks, **hits})


def _shortlisted(scorer: Scorer, triples: np.ndarray) -> list[bool]:
    """Whether each answer, on either side, is on its query's shortlist."""
    sides = SIDES.values() if scorer.reranker else ()
    found = (places for side in sides for _, places in scorer.shortlists(triples, side))
    return [place >= 0 for places in found for place in places]


def _on_valid(scorer: Scorer, sample: slice) -> dict[str, np.ndarray]:
    """Filtered reciprocal ranks, (n, 2), on all that no weights were fitted on and on the quarter."""
    quarter, evidence = last_quarter(scorer.graph), scorer.model.settings.evidence
    triples = quarter if evidence else np.r_[quarter, first_three_quarters(scorer.graph)]
    ranks = rank(scorer, triples[sample], scorer.known).filtered
    return {"mrr": 1 / ranks, "quarter_mrr": 1 / ranks[: len(quarter)]}


def over_seeds(repeats: Sequence[Evaluation]) -> dict[str, Any]:
    """The mean and the sample standard deviation, if there are several."""
    if len(repeats) == 1:
        return {}
    figures = [
        each.metrics["filtered"] | {"valid_mrr": each.metrics["valid"]["mrr"]} for each in repeats
    ]
    columns = {key: [each[key] for each in figures] for key in figures[0]}
    spreads = {key: np.std(values, ddof=1) for key, values in columns.items()}
    return {"seeds": {"count": len(repeats), "mean": _means(columns), "sd": _means(spreads)}}


def _means(groups: dict[str, Any]) -> dict[str, float]:
    """An empty group is left out."""
    return {
        name: round(float(np.mean(group)), 4) for name, group in groups.items() if np.size(group)
    }
