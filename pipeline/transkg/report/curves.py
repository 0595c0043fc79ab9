"""Training curves as CSV files, which `dvc plots` draws."""

import csv
from pathlib import Path


def write_curves(histories: dict[str, Path], folder: Path) -> None:
    """One file per run and figure. Valid is measured only now and then, and DVC draws no gaps."""
    for figure in ("loss", "valid"):
        (folder / figure).mkdir(parents=True, exist_ok=True)
        for run, history in histories.items():
            with history.open(encoding="utf-8", newline="") as file:
                points = [
                    f"{row['epoch']},{row[figure]}\n" for row in csv.DictReader(file) if row[figure]
                ]
            if points:
                text = f"epoch,{figure}\n" + "".join(points)
                (folder / figure / f"{run}.csv").write_text(text, encoding="utf-8", newline="\n")
