"""The pictures of docs/papers.md: TransET's figure 4, and its curve over rho."""

import sys

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from sklearn.metrics import silhouette_score

import transkg
from experiments.page import PAGE, PAPERS, SPREAD, all_runs
from experiments.running import HERE
from transkg.report.figures import COLOURS
from transkg.writing import write_json

HEAD = "/m/0bkj86"
RELATION = "/education/educational_degree/people_with_this_degree./education/education/{}"
KINDS = ("institution", "major_field_of_study", "student")  # the paper names only the first


def draw():
    folders = {run: HERE / "transet/models/fb15k" / run for run in PAPERS["complexity"]}
    if not all(folder.exists() for folder in folders.values()):
        sys.exit("The figures need the models of `python -m experiments transet`.")
    rho_curve().savefig(PAGE.with_name("rho.png"), dpi=100)
    figure, measures = tail_maps({run: transkg.load(folder) for run, folder in folders.items()})
    figure.savefig(PAGE.with_name("tails.png"), dpi=90)
    write_json(SPREAD, measures)


def rho_curve():
    runs = {float(folder.name): found for folder, *_, found in all_runs("rho")}
    figure = Figure(figsize=(6, 3.2), layout="constrained")
    plot = figure.subplots()
    curves = {
        "Hits@10, test": [found["filtered"]["hits_at_10"] for found in runs.values()],
        "MRR, valid": [found["valid"]["mrr"] for found in runs.values()],
    }
    for (name, values), colour in zip(curves.items(), COLOURS, strict=False):
        plot.plot(list(runs), values, "o-", color=colour, label=name)
    plot.set(xlabel="rho", xticks=list(runs), ylim=(0, 0.8))
    plot.legend(frameon=False)
    return figure


def tail_maps(models):
    """A map of each model's vectors for the head's tails, and what it shows, measured before t-SNE."""
    figure, measures = Figure(figsize=(11, 5.5), layout="constrained"), {}
    *plots, legend = figure.subplots(2, 4).flat
    for plot, (run, model) in zip(plots, models.items(), strict=True):
        vectors, (tails, kinds) = model.embeddings().to_numpy(), tails_of(model.scorer.graph)
        measures[run] = measured(vectors, tails, kinds)
        places = TSNE(random_state=0).fit_transform(vectors[tails])
        for number, kind in enumerate(KINDS):
            plot.scatter(*places[kinds == number].T, 9, COLOURS[number], label=kind)
        plot.set(title=run, xticks=[], yticks=[])
    legend.legend(*plots[0].get_legend_handles_labels(), loc="center", frameon=False, markerscale=2)
    legend.axis("off")
    return figure, measures


def tails_of(graph):
    """The entities, and the number of each one's kind."""
    triples = graph.known[graph.known[:, 0] == graph.entities.index(HEAD)]
    relations = [graph.relations.index(RELATION.format(kind)) for kind in KINDS]
    places, kinds = np.nonzero(triples[:, 1:2] == relations)
    return triples[places, 2], kinds


def measured(vectors, tails, kinds):
    figures = {
        "silhouette": silhouette_score(vectors[tails], kinds),
        "spread": typical_distance(vectors[tails[kinds == 0]]) / typical_distance(vectors),
    }
    return {name: round(float(value), 3) for name, value in figures.items()}


def typical_distance(vectors):
    """The root mean square, over all pairs."""
    return np.sqrt(2 * vectors.var(0, ddof=1).sum())
