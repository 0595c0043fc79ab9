"""The tuning that every model gets: a compass search of a few short trials on valid."""

import math
from itertools import islice

TRIALS = 8
# Averaging takes out SGD's noise, as the lower rates at the end of a full run do.
SHORT = {"epochs": 50, "check_every": 50, "averaging": 0.8}
SHORT |= {"neighbour_weight": 1}  # or a trial would go on to choose it, after its figure is taken
FACTORS = {"margin": 2, "rho": 3, "lr": 3}  # of the first steps


def search(defaults, trial):
    """The best point. `defaults` are the settings that the run reads; `trial` measures a point."""
    start = {key: defaults[key] for key in FACTORS if key in defaults}
    return max(islice(_trials(start, trial), TRIALS), key=lambda each: each[1])[0]


def _trials(best, trial):
    """Each point with its figure. It steps one way while that gains, and then takes the next way.
    When no way gains, the steps shrink."""
    tried, factors = [best], {key: FACTORS[key] for key in best}
    yield best, (most := trial(best))
    while True:
        start = best
        for key, factor in factors.items():
            for step in (1 / factor, factor):
                while _is_new(point := best | {key: float(f"{best[key] * step:.3g}")}, tried):
                    tried.append(point)
                    yield point, (figure := trial(point))
                    if figure > most:
                        best, most = point, figure
        if best == start:
            factors = {key: math.sqrt(factor) for key, factor in factors.items()}


def _is_new(point, tried):
    def same(other):  # but for rounding
        return all(math.isclose(point[key], other[key], rel_tol=0.02) for key in point)

    return point.get("rho", 0) <= 1 and not any(map(same, tried))
