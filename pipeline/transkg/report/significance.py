"""Whether two runs really differ: over their seeds, and by a paired bootstrap over test triples."""

from itertools import combinations

import numpy as np

from transkg.report.tables import Runs, Table

RESAMPLES = 1000


def seeds_table(runs: Runs) -> Table | None:
    """Mean ± standard deviation, for the runs that were repeated."""
    rows = [
        [
            name,
            str(seeds["count"]),
            *(
                f"{seeds['mean'][key]:,.{digits}f} ± {seeds['sd'][key]:,.{digits}f}"
                for key, digits in (("mr", 1), ("mrr", 3), ("hits_at_10", 3), ("valid_mrr", 3))
            ),
        ]
        for name, metrics in runs.items()
        if (seeds := metrics.get("seeds"))
    ]
    return Table(["Model", "Seeds", "MR", "MRR", "Hits@10", "Valid MRR"], rows) if rows else None


def differences(ranks: dict[str, np.ndarray]) -> dict[tuple[str, str], np.ndarray]:
    """For each pair of runs, the better first: (3,), the gap in MRR and its 95% interval's ends.

    A run's ranks are (seeds, triples, sides). Each resample draws the same triples for all runs.
    """
    scores = np.stack([(1 / each.astype(float)).mean((0, 2)) for each in ranks.values()], axis=1)
    random, count, means = np.random.default_rng(0), len(scores), scores.mean(0)
    # scipy.stats.bootstrap gives the same numbers, but copies each resample and is far slower.
    draws = (random.integers(count, size=count) for _ in range(RESAMPLES))
    resampled = np.array([np.bincount(each, minlength=count) @ scores / count for each in draws])
    names, found = list(ranks), {}
    for a, b in combinations(np.argsort(-means, kind="stable"), 2):
        ends = np.quantile(resampled[:, a] - resampled[:, b], [0.025, 0.975])
        found[names[a], names[b]] = np.r_[means[a] - means[b], ends]
    return found


def differences_table(ranks: dict[str, np.ndarray]) -> Table | None:
    rows = [
        [f"{a} over {b}", f"{gap:.3f}", f"{low:.3f} to {high:.3f}", "yes" if low > 0 else "no"]
        for (a, b), (gap, low, high) in differences(ranks).items()
    ]
    return Table(["Models", "Gain in MRR", "95% interval", "Clear"], rows) if rows else None
