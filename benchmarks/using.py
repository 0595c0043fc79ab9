"""How fast and how good a trained model's answers are.

    python benchmarks/using.py MODEL [--parts speed discover audit extend]

`audit` and `extend` train MODEL's settings again, once and twice.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import transkg
from common import TRANSKG, duration, hardware, measure, timed
from transkg.api.answers import TRIPLE_COLUMNS
from transkg.api.trained import TrainedModel
from transkg.evaluation.ranking import rank
from transkg.graph.index import TripleIndex
from transkg.graph.negatives import with_false_triples
from transkg.processes import keep_freed_memory
from transkg.training.fit import fit, fit_uncalibrated
from transkg.training.fold_in import folded_in


def labelled(graph, triples):
    return pd.DataFrame(dict(zip(TRIPLE_COLUMNS, graph.labels(triples), strict=True)))


def share_among(found, graph, triples):
    return len(found.merge(labelled(graph, graph.distinct(triples)))) / len(found)


def speed(folder, model):
    graph, random = model.scorer.graph, np.random.default_rng(0)
    asked = labelled(graph, random.choice(graph.splits["test"], 100)).to_numpy()
    query = "--head", asked[0, 0], "--relation", asked[0, 1]
    yield "--help", duration(measure(".", *TRANSKG, "--help").seconds)
    yield "A cold predict", duration(measure(".", *TRANSKG, "predict", folder, *query).seconds)
    tails = [timed(model.predict, head, relation)[0] for head, relation, _ in asked]
    heads = [timed(model.predict, None, relation, tail)[0] for _, relation, tail in asked]
    yield "A loaded top-10 query, median", duration(np.median(tails + heads))
    triples = random.choice(graph.known, 10**6)
    triples[::2, 2] = random.integers(len(graph.entities), size=len(triples) // 2)
    frame = labelled(graph, triples)
    yield (
        "A million triples, half of them false: model.score",
        duration(timed(model.score, frame)[0]),
    )
    with TemporaryDirectory() as scratch:
        frame.to_parquet(file := Path(scratch, "facts.parquet"))
        yield (
            "The same by the command",
            duration(measure(".", *TRANSKG, "score", folder, file).seconds),
        )


def discover(_, model):
    graph, (seconds, found) = model.scorer.graph, timed(model.discover, 1000, "train")
    yield "discover", duration(seconds)
    for split in ("valid", "test"):
        yield (
            f"Its top 1,000 that are in {split}",
            f"{share_among(found, graph, graph.splits[split]):.3f}",
        )


def with_planted_triples(graph):
    """1% more triples, spread over the splits: stated ones with an end replaced by another filler of
    that slot, so that neither types nor counts give them away."""
    random = np.random.default_rng(1)
    source = replace(graph, splits={"valid": graph.known})
    false = with_false_triples(source, random).splits["valid_false"]
    wrong = random.choice(false, len(false) // 100, replace=False)
    ends = np.cumsum([len(graph.splits[split]) // 100 for split in ("valid", "test")])
    shares = zip(("valid", "test", "train"), np.split(wrong, ends), strict=True)
    splits = {split: np.r_[graph.splits[split], some].astype(np.int32) for split, some in shares}
    return replace(graph, splits=graph.splits | splits), wrong


def audit(_, model):
    graph, wrong = with_planted_triples(model.scorer.graph)
    seconds, found = timed(TrainedModel(fit(graph, model.scorer.model.settings)).audit, 100)
    yield "audit", duration(seconds)
    yield "Its precision at 100, with 1% planted", f"{share_among(found, graph, wrong):.2f}"


def extend(_, model):
    """1% of the entities are new. The figure is the MRR of the test triples that they are in."""
    graph, settings = model.scorer.graph, model.scorer.model.settings
    ids = np.random.default_rng(0).permutation(len(graph.entities)).astype(np.int32)
    first = len(ids) - len(ids) // 100
    splits = {
        name: np.c_[ids[triples[:, 0]], triples[:, 1], ids[triples[:, 2]]]
        for name, triples in graph.splits.items()
    }
    labels = [graph.entities[each] for each in ids.argsort()]
    whole = replace(graph, entities=labels, splits=splits, entity_types=graph.entity_types[:0])
    is_new = {name: triples[:, ::2].max(1) >= first for name, triples in splits.items()}
    old = replace(
        whole, entities=labels[:first], splits={k: v[~is_new[k]] for k, v in splits.items()}
    )

    train = np.r_[old.train, splits["train"][is_new["train"]]]
    larger = replace(old, entities=labels, splits=old.splits | {"train": train})

    def mrr(scorer):
        triples = splits["test"][is_new["test"]].astype(np.int64)
        return np.mean(1 / rank(scorer, triples, TripleIndex(whole, whole.known)).filtered)

    retraining, (retrained, _) = timed(fit_uncalibrated, whole, settings)
    extending, grown = timed(folded_in, fit_uncalibrated(old, settings)[0], larger)
    yield "Retraining", f"MRR {mrr(retrained):.3f} in {duration(retraining)}"
    yield "extend", f"MRR {mrr(grown):.3f} in {duration(extending)}"


def main():
    parts = {part.__name__: part for part in (speed, discover, audit, extend)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--parts", nargs="+", default=list(parts), choices=list(parts))
    options = parser.parse_args()
    keep_freed_memory()  # as the commands do
    print(f"{hardware()}\n\n| Work | Result |\n|-|-:|")
    for part in options.parts:
        for work, result in parts[part](options.model, transkg.load(options.model)):
            print(f"| {work} | {result} |", flush=True)


if __name__ == "__main__":
    main()
