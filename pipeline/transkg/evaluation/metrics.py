"""A run's metrics. docs/evaluation.md defines each figure."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from transkg.evaluation.calibration import affordable, calibration_errors
from transkg.evaluation.classification import accuracies
from transkg.evaluation.ranking import rank, rank_each
from transkg.graph.graph import SIDES
from transkg.graph.holdout import first_three_quarters, last_quarter, shuffled
from transkg.graph.statistics import CATEGORIES, categories
from transkg.scoring.scorer import Scorer

# Past this many test triples × entities, which would take an hour on two cores, a sample is ranked.
MOST_PAIRS, SAMPLE = 10**12, 5000
RECALLED = 2000  # test triples on which the shortlist's recall is measured


class Evaluation(NamedTuple):
    metrics: dict[str, Any]
    triples: np.ndarray  # (n, 3): those of test that were ranked
    ranks: np.ndarray  # (n, 2): the filtered rank of each head and tail


def evaluate(scorer: Scorer, hits_at: Sequence[int], most: int | str = "auto") -> Evaluation:
    """`most` is the `evaluate.facts` setting."""
    graph, head = scorer.graph, scorer.head
    if most == "auto" and len(graph.splits["test"]) * len(graph.entities) > MOST_PAIRS:
        most = SAMPLE
    sample = slice(most if isinstance(most, int) else None)
    test = shuffled(graph, "test")[sample]
    ranks, *alone = rank_each(
        [scorer, Scorer(scorer.model)][: 2 if head else 1], test, scorer.known
    )
    accuracy = accuracies(scorer, "valid", "test")
    calibrated = test[: affordable(graph, 1000)]

    def summary(ranks: np.ndarray) -> dict[str, float]:
        hits = {f"hits_at_{k}": ranks <= k for k in sorted({*hits_at, 10})}
        return _means({"mr": ranks, "mrr": 1 / ranks, **hits})

    category = categories(graph)[test[:, 1]]
    metrics: dict[str, Any] = {
        "filtered": summary(ranks.filtered),
        "raw": summary(ranks.raw),
        "unlinked": summary(ranks.filtered[~graph.linked(test)]),
        **({f"without_{head.name}": summary(alone[0].filtered)} if head else {}),
        "shortlist": _means({"recall": _shortlisted(scorer, test[:RECALLED])}),
        "hits_at_10_by_category": {
            name: _means(
                {c: ranks.filtered[category == n, side] <= 10 for n, c in enumerate(CATEGORIES)}
            )
            for name, side in SIDES.items()
        },
        "classification": _means({"accuracy": accuracy.get("test", [])}),
        "calibration": _means(calibration_errors(scorer, calibrated) if scorer.calibrator else {}),
        "valid": _means(_on_valid(scorer, sample) | {"accuracy": accuracy.get("valid", [])}),
        "test_facts": {"all": len(test), "unseen": int(graph.unseen(test).sum())},
    }
    if len(test) < len(graph.splits["test"]):
        metrics["test_facts"]["sampled_from"] = len(graph.splits["test"])
    return Evaluation(
        {name: group for name, group in metrics.items() if group}, test, ranks.filtered
    )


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
