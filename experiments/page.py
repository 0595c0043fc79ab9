"""docs/papers.md: the text of page.md, with tables made from the experiments' results."""

import math
import tomllib
from functools import cache, partial, reduce

import pandas as pd

from experiments import tuning
from experiments.running import HERE, NAMES, listed, projects, stored
from transkg.graph.statistics import CATEGORIES
from transkg.report.tables import markdown
from transkg.settings.params import resolve
from transkg.writing import whole, write_text

PAGE = HERE.parent / "docs/papers.md"
PAPERS = tomllib.loads((HERE / "papers.toml").read_text(encoding="utf-8"))
BY_CATEGORY = [
    [f"{side} {kind}", "fb15k", f"hits_at_10_by_category.{side}.{kind}"]
    for side in ("head", "tail")
    for kind in CATEGORIES
]
HEADLINE = {"MR": "filtered.mr", "MRR": "filtered.mrr", "Hits@10": "filtered.hits_at_10"}
HEADLINE |= {"Unlinked MRR": "unlinked.mrr", "Valid MRR": "valid.mrr"}
MEASURED = [name for name in NAMES if name != "tuning"]
NOT_RUN = "not run"
SPREAD = HERE / "transet/spread.json"


def metrics(experiments, dataset, run):
    found = (stored(HERE / name / "metrics" / dataset / f"{run}.json") for name in experiments)
    return next(filter(None, found), {})


def cut_short(experiments, dataset, run):
    """Whether a run that stops early on valid used all its epochs instead."""
    for name in experiments:
        if found := metrics([name], dataset, run):
            settings = planned(name)[dataset, run]
            return settings.patience > 0 and found["training"]["epochs"] == settings.epochs
    return False


@cache
def planned(name):
    return resolve(projects(name)[HERE / name]).runs


def figure(found, key):
    """As the papers give it: Hits and accuracy in per cent. NaN if the run is yet to be made."""
    value = reduce(dict.get, key.split("."), found) if found else math.nan
    return value * (100 if "hits" in key or "accuracy" in key else 1)


def cell(value, key, absent=NOT_RUN):
    digits = 3 if key.endswith("mrr") else 0 if key.endswith(".mr") and value % 1 == 0 else 1
    return absent if math.isnan(value) else f"{value:,.{digits}f}"


def marked(ours, theirs, key):
    short = ours > 1.1 * theirs if key.endswith(".mr") else ours < theirs - 1
    return cell(ours, key) + " ▼" * short


def columns_of(table):
    return BY_CATEGORY if table["columns"] == "categories" else table["columns"]


def runs_of(name, row):
    printed = {"printed": row["printed"]} if "printed" in row else {}
    return printed | {"tuned": row.get("run", name.lower().replace(" ", "_"))}


def comparison(table):
    headings, datasets, keys = zip(*columns_of(table), strict=True)
    rows, figures = [], {"paper": {}, "printed": {}, "tuned": {}}
    for name, row in table["rows"].items():
        figures["paper"][name] = theirs = row["paper"]
        rows.append(
            [f"{name}, paper", *map(partial(cell, absent="none"), theirs, keys, strict=True)]
        )
        for kind, run in runs_of(name, row).items():
            found = [metrics(table["experiments"], dataset, run) for dataset in datasets]
            figures[kind][name] = ours = list(map(figure, found, keys, strict=True))
            cells = (
                map(marked, ours, theirs, keys, strict=True)
                if table.get("alike", True)
                else map(cell, ours, keys, strict=True)
            )
            marks = [" †" * cut_short(table["experiments"], dataset, run) for dataset in datasets]
            rows.append([f"{name}, ours {kind}", *map(str.__add__, cells, marks, strict=True)])

    claimed, found = (
        gains(figures[kind], figures["printed"], keys, gaps=kind == "paper")
        for kind in ("paper", "tuned")
    )
    for kind, row in (("paper", claimed), ("ours tuned", found)):
        cells = [NOT_RUN if math.isnan(gain) else f"{gain:+.1f}" for gain in row]
        rows.append([f"Gain over the best baseline, {kind}", *cells])
    lost = [
        each
        for each, theirs, ours in zip(headings, claimed, found, strict=True)
        if ours < theirs / 2 > 0
    ]
    verdict = lost and f"**The claimed gain does not reproduce in: {'; '.join(lost)}.**"
    return section(table["title"], table.get("note"), markdown(["Model", *headings], rows), verdict)


def gains(figures, mains, keys, gaps):
    """For each column: by how much the better main model leads the best of the others.

    A figure that the paper lacks is a gap; one that we lack leaves the gain unknown.
    """
    table = pd.DataFrame(figures).T * [-1 if key.endswith(".mr") else 1 for key in keys]
    main, others = table.loc[list(mains)], table.drop(list(mains))
    return main.max(skipna=False) - others.max(skipna=gaps)


def statistics(table):
    rows = []
    for name, dataset, *theirs in table["rows"]:
        ours = metrics(table["experiments"], dataset, "data")
        rows.append([f"{name}, paper", *(f"{count:,}" for count in theirs)])
        rows.append(
            [f"{name}, ours", *(f"{ours[key]:,}" if ours else NOT_RUN for key in table["keys"])]
        )
    header = ["Dataset", *map(str.capitalize, table["keys"])]
    return section(table["title"], table.get("note"), markdown(header, rows))


def complexity():
    rows, timings = [], stored(HERE / "transet/timings.json")
    for run, orders in PAPERS["complexity"].items():
        training = metrics(["transet"], "fb15k", run).get("training")
        seconds = training and timings[f"fb15k-{run}"]["seconds"]
        epoch = f"{seconds / training['epochs']:.2f}" if seconds else NOT_RUN
        rows.append([run, *orders, f"{training['parameters']:,}" if training else NOT_RUN, epoch])
    return markdown(["Model", "Space, paper", "Time, paper", "Parameters", "Epoch, s"], rows)


def spread():
    rows = [
        [run, f"{each['silhouette']:.2f}", f"{each['spread']:.2f}"]
        for run, each in stored(SPREAD).items()
    ]
    return markdown(["Model", "Silhouette", "Spread"], rows)


def all_runs(*names):
    """The folder, dataset, name and metrics of each."""
    for folder, params in (each for name in names for each in projects(name).items()):
        for dataset, run in listed(params):
            yield folder, dataset, run, stored(folder / "metrics" / dataset / f"{run}.json")


def headlines(first, runs, columns=HEADLINE):
    rows = [
        [label, *(headline(found, key) for key in columns.values())]
        for label, found in runs.items()
    ]
    return markdown([first, *columns], rows)


def ablations():
    runs = {run: found for *_, run, found in all_runs("ablations")}
    runs["transrft_bernoulli"] = metrics(["transrft"], "fb15k", "transrft_bernoulli")
    transet, transrft = (
        {run: found for run, found in runs.items() if run.startswith(model)}
        for model in ("transet", "transrft")
    )
    plain = {"MRR without ω": "without_neighbourhood.mrr"}
    plain |= {"Hits@10 without ω": "without_neighbourhood.hits_at_10"}
    return f"{headlines('Run', transet)}\n\n{headlines('Run', transrft, HEADLINE | plain)}"


def wide():
    runs = {dataset: found for _, dataset, _, found in all_runs("wide_dbpedia", "wide")}
    return headlines("Dataset", runs, HEADLINE | {"MRR without evidence": "without_evidence.mrr"})


def headline(found, key):
    """Over seeds, where there are several."""
    short = key.removeprefix("filtered.").replace(".", "_")
    if short not in found.get("seeds", {}).get("mean", {}):
        return cell(figure(found, key), key)
    return " ± ".join(cell(figure(found, f"seeds.{each}.{short}"), key) for each in ("mean", "sd"))


def runs_made():
    rows = []
    for folder, dataset, run, found in all_runs(*MEASURED):
        if found:
            timing = stored(folder / "timings.json")[f"{dataset}-{run}"]
            name = f"{folder.relative_to(HERE).as_posix()}: {dataset}-{run}"
            seconds = f"{timing['seconds']:,}" if timing["seconds"] is not None else "resumed"
            rows.append([name, f"{found['training']['epochs']:,}", seconds, timing["hardware"]])
    return markdown(["Run", "Epochs", "Training, s", "Hardware"], rows)


def section(title, *blocks):
    return "\n\n".join([f"### {title}", *filter(None, blocks)])


def text():
    def of(paper, kind, draw):
        return "\n\n".join(draw(each) for each in PAPERS[kind] if each["title"].startswith(paper))

    states = [bool(found) for *_, found in all_runs(*MEASURED)]
    trials = [
        [model, *("{:g}: {}".format(*each) for each in own)]
        for model, own in tuning.trials().items()
    ]
    return (
        (HERE / "page.md")
        .read_text(encoding="utf-8")
        .format(
            made=sum(states),
            planned=len(states),
            transet_statistics=of("TransET", "statistics", statistics),
            transet=of("TransET", "tables", comparison),
            transrft_statistics=of("TransRFT", "statistics", statistics),
            transrft=of("TransRFT", "tables", comparison),
            complexity=complexity(),
            spread=spread(),
            rho=headlines("rho", {folder.name: found for folder, *_, found in all_runs("rho")}),
            ablations=ablations(),
            wide=wide(),
            tuning=markdown(["Model", "Winner", "Second", "Third", "Fourth"], trials),
            runs=runs_made(),
        )
    )


def write():
    with whole(PAGE) as temporary:
        write_text(temporary, text())
