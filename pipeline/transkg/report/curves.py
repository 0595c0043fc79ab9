"""Training curves, and their CSV files, which `dvc plots` draws."""

import csv
from pathlib import Path

from transkg.writing import write_text

FIGURES = ("loss", "valid")


def read_curve(history: Path, figure: str) -> list[tuple[float, float]]:
    """Valid is measured only now and then, and DVC draws no gaps."""
    with history.open(encoding="utf-8", newline="") as file:
        return [
            (int(row["epoch"]), float(row[figure])) for row in csv.DictReader(file) if row[figure]
        ]


def write_curve(points: list[tuple[float, float]], figure: str, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if points:
        text = f"epoch,{figure}\n" + "".join(f"{epoch},{value}\n" for epoch, value in points)
        write_text(path, text)
