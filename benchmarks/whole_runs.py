"""Whole commands, start included, in turns with an earlier release and with PyKEEN.

    python benchmarks/whole_runs.py [pipeline own_file score fit]

The earlier release needs `pip install pooch`. `score` uses the models that `pipeline` has trained.
"""

import argparse
import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from common import ROOT, duration, prepare
from figures import publish
from transkg.graph.graph import Graph
from using import a_million_triples, labelled

EARLIER = "c7cac5a"
FOUR = "popularity, transet, transrft, transet_plus"
MARGIN = "dim=100, recipe='margin', epochs=100, patience=0, batch_size=4800"
OUR_FIT = f"import sys, transkg; transkg.fit(sys.argv[1], 'transe', {MARGIN})"
PYKEENS_FIT = """
import sys, torch
from pykeen import losses, models, training, triples
train = triples.TriplesFactory.from_path(sys.argv[1])
loss = losses.MarginRankingLoss(0.5, reduction='sum')
model = models.TransE(triples_factory=train, embedding_dim=100, scoring_fct_norm=2, loss=loss, random_seed=0)
sgd = torch.optim.SGD(model.parameters(), 0.01)
loop = training.SLCWATrainingLoop(model=model, triples_factory=train, optimizer=sgd)
loop.train(train, 100, 4800, use_tqdm=False)
"""


class Release:
    """A clone at one commit, and a cache of its own."""

    def __init__(self, commit, scratch):
        self.folder, self.cache = Path(scratch, commit), None
        if not self.folder.exists():
            subprocess.run(["git", "clone", "--quiet", ROOT, self.folder], check=True)
            self.seconds(f"git checkout -q {commit} && python -m compileall -q pipeline")
        self.with_empty_cache()

    def with_empty_cache(self):
        self.cache = TemporaryDirectory()
        return self

    def seconds(self, command, *arguments):
        """Of a shell command in the clone, where `transkg` is this release."""
        paths = [self.folder / "pipeline", *filter(None, [os.environ.get("PYTHONPATH")])]
        variables = {"PYTHONPATH": os.pathsep.join(map(str, paths)), "DVC_NO_ANALYTICS": "1"}
        for name in ("TRANSKG_CACHE", "TRANSKG_COMPILED", "TORCHINDUCTOR_CACHE_DIR"):
            variables |= {name: self.cache.name} if self.cache else {}
        shell, start = ["sh", "-c", command, "sh", *map(str, arguments)], time.perf_counter()
        done = subprocess.run(
            shell, cwd=self.folder, env=os.environ | variables, capture_output=True
        )
        if done.returncode:
            raise SystemExit(f"{command} failed:\n{done.stderr.decode()[-2000:]}")
        return time.perf_counter() - start


def row(work, against, theirs, cold, warm):
    return [
        work,
        against,
        duration(theirs),
        *(f"{duration(x)}, {theirs / x:.1f}x" for x in (cold, warm)),
    ]


def table_of(graph, triples, file):
    frame = labelled(graph, triples)
    if file.suffix == ".tsv":
        frame.to_csv(file, sep="\t", header=False, index=False)
    else:
        frame.to_parquet(file)
    return file


def pipeline(ours, earlier, scratch):
    repro = "dvc repro --force --no-run-cache"
    times = earlier.seconds(repro), ours.with_empty_cache().seconds(repro), ours.seconds(repro)
    yield row("dvc repro on geo, eight models", EARLIER, *times)


def own_file(ours, earlier, scratch):
    graph = Graph.load(Path(prepare("geo", scratch)))
    triples = np.random.default_rng(0).permutation(graph.known)[:30_000]
    file = table_of(graph, triples, scratch / "facts.tsv")

    def seconds(release, models=None):
        choice = f"sed -i 's/^models: .*/models: [{models}]/' params.yaml" if models else "true"
        start = f'transkg init "$1" --triples "$2" && cd "$1" && {choice}'
        with TemporaryDirectory() as project:
            ending = "dvc repro && transkg discover models/mine/transet_plus"
            return release.seconds(f"{start} && {ending}", project, file)

    times = seconds(ours.with_empty_cache()), seconds(ours)
    work = "30,000 triples to discover"
    yield row(work, f"{EARLIER}, eight models", seconds(earlier.with_empty_cache()), *times)
    yield row(
        work, f"{EARLIER}, our four models", seconds(earlier.with_empty_cache(), FOUR), *times
    )


def score(ours, earlier, scratch):
    graph, random = Graph.load(Path(prepare("geo", scratch))), np.random.default_rng(0)
    triples = a_million_triples(graph, random)
    file = table_of(graph, triples, scratch / "facts.parquet")
    for model in ("transet", "transet_plus"):
        releases = earlier, ours.with_empty_cache(), ours
        times = [
            x.seconds(f'transkg score models/geo/{model} "$1" >/dev/null', file) for x in releases
        ]
        yield row(f"score, a million triples, {model}", EARLIER, *times)


def fit(ours, earlier, scratch):
    graphs = {name: Graph.load(Path(prepare(name, scratch))) for name in ("umls", "fb15k")}
    small, large = (table_of(x, x.train, scratch / f"{name}.tsv") for name, x in graphs.items())
    python = 'python -c "$1" "$2"'
    cold = ours.with_empty_cache().seconds(python, OUR_FIT, large)
    ours.with_empty_cache().seconds(python, OUR_FIT, small)
    warm = ours.seconds(python, OUR_FIT, large)
    theirs = ours.seconds(python, PYKEENS_FIT, large)
    yield row("fit, 100 epochs of TransE on FB15K", "PyKEEN", theirs, cold, warm)


def main():
    parts = {part.__name__: part for part in (pipeline, own_file, score, fit)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=list(parts))
    parser.add_argument("--scratch", type=Path, help="a folder in which the clones are kept")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        scratch = options.scratch or Path(temporary)
        ours, earlier = Release("HEAD", scratch), Release(EARLIER, scratch)
        for name in options.parts or parts:
            rows = list(parts[name](ours, earlier, scratch))
            publish(
                f"whole_{name}", ["Work", "Against", "Its time", "Ours, cold", "Ours, warm"], rows
            )


if __name__ == "__main__":
    main()
