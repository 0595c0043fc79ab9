"""The coordinates of the page's figures, in a box of 100 by 100 with y pointing down."""

from collections import Counter
from typing import Any

import numpy as np
from sklearn.manifold import TSNE

# Okabe and Ito's, which colour-blind readers can tell apart, and then more.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7a5195", "#8c8c2a")
LEAST_LOSS = 1e-4  # that is drawn
OTHER = "#a9afb7"

Points = list[tuple[float, float]]


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def curves(runs: dict[str, Points], is_loss: bool) -> dict[str, Any] | None:
    """Recipes' losses have other units and soon fall far, so they get a logarithmic axis."""
    lines = {name: np.array(points) for name, points in runs.items() if points}
    if not lines:
        return None
    every = np.concatenate(list(lines.values()))
    scale = (lambda y: np.log10(np.maximum(y, LEAST_LOSS))) if is_loss else np.asarray
    x_ticks = _ticks(0, every[:, 0].max(), least_step=1)
    heights = scale(every[:, 1])
    y_ticks = _ticks(heights.min(), heights.max(), least_step=1 if is_loss else 0.01)

    def points(line: np.ndarray) -> str:
        line = line[
            [0, *range(len(line))]
        ]  # the first twice, so that a single check shows as a dot
        xs = np.interp(line[:, 0], x_ticks[[0, -1]], (0, 100))
        ys = np.interp(scale(line[:, 1]), y_ticks[[0, -1]], (100, 0))
        return " ".join(f"{x:.2f},{y:.2f}" for x, y in zip(xs, ys, strict=True))

    return {
        "x": [f"{each:g}" for each in x_ticks],
        "y": [f"{10**each if is_loss else each:g}" for each in y_ticks[::-1]],
        "lines": [
            {"name": name, "colour": colour(list(runs).index(name)), "points": points(line)}
            for name, line in lines.items()
        ],
    }


def _ticks(low: float, high: float, least_step: float) -> np.ndarray:
    """Two or more round values, evenly spaced, that span the range."""
    rough = max((high - low) / 5, least_step)
    steps = 10 ** np.floor(np.log10(rough)) * np.array([1.0, 2, 5, 10])
    step = steps[steps >= rough][0]
    first = np.floor(low / step)
    return step * np.arange(first, max(first + 1, np.ceil(high / step)) + 1)


def entity_map(labels: list[str], kinds: list[str], vectors: list[list[float]]) -> dict[str, Any]:
    """By t-SNE. The commonest kinds have a colour each."""
    points = np.pad(vectors, [(0, 0), (0, 1)])  # it takes no fewer than two dimensions
    places = TSNE(perplexity=min(30, len(points) / 3), max_iter=500, random_state=0).fit_transform(
        points
    )
    places = 2 + 96 * (places - places.min(0)) / np.ptp(places, axis=0).clip(min=1e-9)
    common = Counter(filter(None, kinds)).most_common(len(COLOURS))
    legend = {kind: colour(number) for number, (kind, _) in enumerate(common)}
    dots = [
        {
            "x": f"{x:.1f}",
            "y": f"{y:.1f}",
            "colour": legend.get(kind, OTHER),
            "title": f"{label} ({kind})",
        }
        for label, kind, (x, y) in zip(labels, kinds, places, strict=True)
    ]
    return {"dots": dots, "legend": legend | ({"other": OTHER} if set(kinds) - set(legend) else {})}
