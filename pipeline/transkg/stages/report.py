"""Sets the runs side by side: as a page, as Markdown and LaTeX, and as curves for `dvc plots`."""

import numpy as np

from transkg.report.curves import FIGURES, read_curve, write_curve
from transkg.report.data import data_report
from transkg.report.page import Results, page
from transkg.report.tables import Table, latex, markdown
from transkg.stages import layout
from transkg.stages.layout import REPORTS, read_json
from transkg.writing import whole, write_text


def run() -> None:
    # From the settings and not the folder, where the metrics of a dropped run linger.
    listed = read_json(layout.settings_file("report"))
    datasets = {name: _results(name, listed["models"]) for name in listed["datasets"]}
    tables = {name: results.tables() for name, results in datasets.items()}
    for name, own in tables.items():
        print(f"{name}, on test, filtered\n\n{markdown(*next(iter(own.values())))}\n")
    with whole(REPORTS) as temporary:
        for file, blocks in _documents(datasets, tables).items():
            write_text(temporary / file, "\n\n".join(blocks) + "\n")
        for name, results in datasets.items():
            for figure, curves in results.curves.items():
                for run, points in curves.items():
                    write_curve(points, figure, temporary / "curves" / figure / f"{name}-{run}.csv")
    print(f"The whole report is {REPORTS / 'index.html'}")


def _documents(
    datasets: dict[str, Results], tables: dict[str, dict[str, Table]]
) -> dict[str, list[str]]:
    results, data, tex = ["# Results"], ["# Data"], [r"% Needs \usepackage{booktabs}"]
    for name, own in tables.items():
        data += [f"## {name}", data_report(datasets[name].data)]
        results += [f"## {name}", *(f"{title}:\n\n{markdown(*t)}" for title, t in own.items())]
        tex += [latex(table, f"{name}: {title}") for title, table in own.items()]
    return {
        "results.md": results,
        "data.md": data,
        "results.tex": tex,
        "index.html": [page(datasets, tables)],
    }


def _results(dataset: str, runs: list[str]) -> Results:
    details = {run: layout.details_folder(dataset, run) for run in runs}
    return Results(
        data=read_json(layout.metrics_file(dataset, "data")),
        metrics={run: read_json(layout.metrics_file(dataset, run)) for run in runs},
        ranks={run: np.load(folder / "ranks.npy") for run, folder in details.items()},
        samples={run: read_json(folder / "samples.json") for run, folder in details.items()},
        curves={
            each: {run: read_curve(folder / "history.csv", each) for run, folder in details.items()}
            for each in FIGURES
        },
    )
