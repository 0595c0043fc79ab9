"""Sets the runs side by side, and lays out their curves for `dvc plots show`."""

from pathlib import Path

import numpy as np

from transkg.report.curves import write_curves
from transkg.report.data import data_report
from transkg.report.significance import differences_table, seeds_table
from transkg.report.tables import category_table, markdown, results_table
from transkg.stages.layout import (
    REPORTS,
    metrics_file,
    model_folder,
    ranks_file,
    read_json,
    settings_file,
)


def run() -> None:
    # From the settings and not the folder, where the metrics of a dropped run linger.
    listed = read_json(settings_file("report"))
    results, data, histories = [], [], dict[str, Path]()
    for dataset in listed["datasets"]:
        runs = {name: read_json(metrics_file(dataset, name)) for name in listed["models"]}
        ranks = {name: np.load(ranks_file(dataset, name)) for name in runs}
        tables = {
            "": results_table(runs),
            "Mean and standard deviation over seeds:": seeds_table(runs),
            "Hits@10 by category:": category_table(runs),
            "Paired bootstrap over the test facts:": differences_table(ranks),
        }
        shown = [
            f"{title}\n\n{markdown(*table)}".lstrip() for title, table in tables.items() if table
        ]
        print(f"{dataset}, on test, filtered\n\n{shown[0]}\n")
        results += [f"## {dataset}", *shown]
        data += [f"## {dataset}", data_report(read_json(metrics_file(dataset, "data")))]
        histories |= {
            f"{dataset}-{name}": model_folder(dataset, name) / "history.csv" for name in runs
        }

    write_curves(histories, REPORTS / "curves")
    for name, title, blocks in (
        ("results", "Results on test, filtered", results),
        ("data", "Data", data),
    ):
        text = "\n\n".join([f"# {title}", *blocks]) + "\n"
        (REPORTS / f"{name}.md").write_text(text, encoding="utf-8", newline="\n")
