"""docs/papers.md: the text of page.md, with tables made from the experiments' results."""

import tomllib

from experiments import table
from experiments.comparison import cell, comparison, figure, results
from experiments.running import HERE, Experiment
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
    """The first seed's figure at its best check, beside that of the run that it is a reading of."""
    listed = Experiment(HERE / "readings").params["runs"]
    tuned = {"fb15k": "transet", "wn11": "transrft_bernoulli", "fb13": "transrft_bernoulli"}
    rows = {}
    for dataset, runs in listed.items():
        for name, run in [("tuned", tuned[dataset]), *(("readings", run) for run in runs)]:
            for row in table.where(results(name), dataset=dataset, run=run, seed=0):
                rows.setdefault(run, {})[dataset] = f"{100 * row['valid']:.1f}"
    cells = [[run, *(row.get(dataset, "") for dataset in listed)] for run, row in rows.items()]
    return markdown(["Run", *map(str.upper, listed)], cells)


def text():
    def tables(paper):
        return "\n\n".join(comparison(x) for x in PAPERS["tables"] if x["title"].startswith(paper))

    parts = {"transet": tables("TransET"), "transrft": tables("TransRFT")}
    parts |= {"complexity": complexity(), "ablations": ablations(), "readings": readings()}
    return (HERE / "page.md").read_text(encoding="utf-8").format(**parts)


def write():
    with whole(PAGE) as temporary:
        write_text(temporary, text())
