"""The paired bootstrap, against the normal approximation."""

import numpy as np
import pytest

from transkg.report.significance import differences


def test_the_bootstrap_is_paired_and_as_wide_as_theory_says():
    random = np.random.default_rng(0)
    first = random.integers(1, 20, (1, 4000, 2))
    ranks = {"a": first, "worse": first + 0.1, "other": random.permuted(first, axis=1) + 1e-6}
    found = differences(ranks)
    assert found["a", "worse"][1] > 0  # though far smaller than either's own spread
    _, low, high = found["a", "other"]
    gaps = (1 / ranks["a"] - 1 / ranks["other"]).mean((0, 2))
    assert low < 0 < high
    assert high - low == pytest.approx(2 * 1.96 * gaps.std() / 4000**0.5, rel=0.1)
