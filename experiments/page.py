"""docs/papers.md: the text of page.md, with tables made from the experiments' results."""

import tomllib

from experiments import table
from experiments.comparison import Figure, cell, comparison, figure, results
from experiments.running import CLASSIFIED, HERE, Experiment, judged_by
from transkg.report.tables import markdown
from transkg.writing import whole, write_text

PAGE = HERE.parent / "docs/papers.md"
PAPERS = tomllib.loads((HERE / "papers.toml").read_text(encoding="utf-8"))
TAILS = HERE / "tails.csv"  # what `figures` measures


def complexity():
    """With the measures of figure 4, which is of the same models."""
    rows, measures = [], table.read(TAILS)
    for run, orders in PAPERS["complexity"].items():
        count = table.where(results("tuned"), dataset="fb15k", run=run)[0]["parameters"]
        (tails,) = table.where(measures, run=run)
        rows.append(
            [run, *orders, f"{count:,}", f"{tails['silhouette']:.2f}", f"{tails['spread']:.2f}"]
        )
    header = ["Model", "Space, paper", "Time, paper", "Parameters", "Silhouette", "Spread"]
    return markdown(header, rows)


def ablations():
    def row(label, run, keys):
        return [label, *(cell(figure("ablations", "fb15k", run, key).mean, key) for key in keys)]

    keys = ["mr", "mrr", "hits_at_10", "unlinked_mrr"]
    rows = [row(run, run, keys) for _, run in Experiment(HERE / "ablations").runs]
    rows.append([*row("transrft without ω", "transrft", [f"plain_{key}" for key in keys[:3]]), ""])
    return markdown(["Run", "MR", "MRR", "Hits@10", "Unlinked MRR"], rows)


def readings():
    """On all of valid: the tuned run, then each reading of it. The last row is on test."""

    def figures(name):
        for dataset, run in Experiment(HERE / name).runs:
            yield dataset, run, figure(name, dataset, run, judged_by(dataset))

    rows = {"Tuned": {dataset: tuned_on_valid(dataset) for dataset in ("fb15k", *CLASSIFIED)}}
    for dataset, run, found in figures("readings"):
        rows.setdefault(run, {})[dataset] = found
    rows["Best reading, on test"] = {dataset: found for dataset, _, found in figures("chosen")}
    datasets = list(rows["Tuned"])
    lines = [[run, *(str(row.get(each, "")) for each in datasets)] for run, row in rows.items()]
    return markdown(["Run", *map(str.upper, datasets)], lines)


def tuned_on_valid(dataset):
    """At the first seed, as for a reading. A check of accuracy covers all of valid, and one of
    Hits@10 does not, so that figure comes from the same run in `ablations`."""
    if dataset not in CLASSIFIED:
        return figure("ablations", dataset, "transet", "hits_at_10")
    (row,) = table.where(results("tuned"), dataset=dataset, run="transrft_bernoulli", seed=0)
    return Figure(100 * row["valid"])


def text():
    def tables(paper):
        return "\n\n".join(comparison(x) for x in PAPERS["tables"] if x["title"].startswith(paper))

    parts = {"transet": tables("TransET"), "transrft": tables("TransRFT")}
    parts |= {"complexity": complexity(), "ablations": ablations(), "readings": readings()}
    return (HERE / "page.md").read_text(encoding="utf-8").format(**parts)


def write():
    with whole(PAGE) as temporary:
        write_text(temporary, text())
