"""The coordinates of the page's figures, in a box of 100 by 100 with y pointing down."""

from collections import Counter
from typing import Any

import numpy as np
from sklearn.manifold import TSNE

# Okabe and Ito's, which colour-blind readers can tell apart, and then more.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7a5195", "#8c8c2a")
OTHER = "#a9afb7"

Points = list[tuple[float, float]]


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def curves(runs: dict[str, Points], relative: bool) -> dict[str, Any] | None:
    """`relative` divides each run by its highest value, since recipes' losses have other units."""
    lines = {name: np.array(points) for name, points in runs.items() if points}
    if not lines:
        return None
    if relative:
        lines = {name: line / (1, line[:, 1].max() or 1) for name, line in lines.items()}
    epochs, top = np.concatenate(list(lines.values())).max(0)
    top = np.ceil(top * 10) / 10 or 1
    drawn = [
        {
            "name": name,
            "colour": colour(list(runs).index(name)),
            # The first point twice, so that a single check shows as a dot.
            "points": " ".join(
                f"{100 * x / epochs:.2f},{100 - 100 * y / top:.2f}" for x, y in (line[0], *line)
            ),
        }
        for name, line in lines.items()
    ]
    return {"epochs": int(epochs), "top": float(top), "lines": drawn}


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
