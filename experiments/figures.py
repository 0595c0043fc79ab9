"""The pictures of docs/papers.md: TransET's figure 4, and its curve over rho."""

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from sklearn.metrics import silhouette_score

from experiments import table
from experiments.comparison import results
from experiments.page import PAGE, PAPERS, TAILS
from experiments.running import graph_of
from transkg.report.figures import COLOURS

HEAD = "/m/0bkj86"
RELATION = "/education/educational_degree/people_with_this_degree./education/education/{}"
KINDS = ("institution", "major_field_of_study", "student")  # the paper names only the first


def draw(tuned):
    rho_curve().savefig(PAGE.with_name("rho.png"), dpi=100)
    vectors = {run: tuned.vectors("fb15k", run) for run in PAPERS["complexity"]}
    tails, kinds = tails_of(graph_of("fb15k"))
    tail_maps(vectors, tails, kinds).savefig(PAGE.with_name("tails.png"), dpi=90)
    TAILS.unlink(missing_ok=True)
    for run, own in vectors.items():
        table.add(TAILS, {"dataset": "fb15k", "run": run} | measured(own, tails, kinds))


def rho_curve():
    runs = {float(row["run"]): row for row in results("rho")}
    figure = Figure(figsize=(6, 3.2), layout="constrained")
    plot = figure.subplots()
    curves = {
        "Hits@10": [row["hits_at_10"] for row in runs.values()],
        "MRR": [row["mrr"] for row in runs.values()],
    }
    for (name, values), colour in zip(curves.items(), COLOURS, strict=False):
        plot.plot(list(runs), values, "o-", color=colour, label=name)
    plot.set(xlabel="rho", ylabel="on valid", xticks=list(runs), ylim=(0, 0.8))
    plot.legend(frameon=False)
    return figure


def tail_maps(vectors, tails, kinds):
    """A map of each model's vectors for the head's tails."""
    figure = Figure(figsize=(11, 5.5), layout="constrained")
    *plots, legend = figure.subplots(2, 4).flat
    for plot, (run, own) in zip(plots, vectors.items(), strict=True):
        places = TSNE(random_state=0).fit_transform(own[tails])
        for number, kind in enumerate(KINDS):
            plot.scatter(*places[kinds == number].T, 9, COLOURS[number], label=kind)
        plot.set(title=run, xticks=[], yticks=[])
    legend.legend(*plots[0].get_legend_handles_labels(), loc="center", frameon=False, markerscale=2)
    legend.axis("off")
    return figure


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
