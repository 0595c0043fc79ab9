"""How fast and how good a trained model's answers are.

    python benchmarks/using.py MODEL [--parts speed calibration discover audit checked update extend]

All parts but the first two train MODEL's settings again, once or twice.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import transkg
from common import TRANSKG, duration, measure, timed
from figures import publish
from transkg.api.answers import TRIPLE_COLUMNS
from transkg.api.trained import TrainedModel
from transkg.evaluation.calibration import calibration_errors, right_verdicts
from transkg.evaluation.ranking import rank
from transkg.graph.graph import LABELLED_FALSE, SPLITS
from transkg.graph.holdout import shuffled
from transkg.graph.index import TripleIndex
from transkg.graph.negatives import with_false_triples
from transkg.graph.split import hold_out, split
from transkg.processes import keep_freed_memory
from transkg.scoring.context import Context
from transkg.settings.data import SplitSettings
from transkg.training.fit import fit, fit_uncalibrated
from transkg.training.fold_in import folded_in


def labelled(graph, triples):
    return pd.DataFrame(dict(zip(TRIPLE_COLUMNS, graph.labels(triples), strict=True)))


def a_million_triples(graph, random):
    """Half of them have a random tail."""
    triples = random.choice(graph.known, 10**6)
    triples[::2, 2] = random.integers(len(graph.entities), size=len(triples) // 2)
    return triples


def share_among(found, graph, triples):
    return len(found.merge(labelled(graph, graph.distinct(triples)))) / max(1, len(found))


def speed(folder, model):
    graph, random = model.scorer.graph, np.random.default_rng(0)
    asked = labelled(graph, random.choice(graph.splits["test"], 100)).to_numpy()
    query = "--head", asked[0, 0], "--relation", asked[0, 1]
    yield "--help", duration(measure(".", *TRANSKG, "--help").seconds)
    yield "A cold predict", duration(measure(".", *TRANSKG, "predict", folder, *query).seconds)
    tails = [timed(model.predict, head, relation)[0] for head, relation, _ in asked]
    heads = [timed(model.predict, None, relation, tail)[0] for _, relation, tail in asked]
    yield "A loaded top-10 query, median", duration(np.median(tails + heads))
    triples = a_million_triples(graph, random)
    yield (
        "A million triples by model.score",
        duration(timed(model.score, labelled(graph, triples))[0]),
    )


def without_reranker(model):
    """Settings for the parts that the re-ranker plays no part in."""
    return model.scorer.model.settings.model_copy(update={"shortlist": 0})


def calibration(_, model):
    graph, context = model.scorer.graph, Context(model.scorer)
    for name, figure in calibration_errors(context, 100_000).items():
        yield f"Calibration, on 100,000 queries: {name}", figure
    right = right_verdicts(context, graph.splits["test"], graph.splits["test_false"])
    yield "Right verdicts", f"{right.mean():.3f}"


def discover(_, model):
    """A tenth of the triples is hidden from the whole pipeline."""
    graph = model.scorer.graph
    parts = hold_out(
        replace(graph, splits={"all": graph.distinct(graph.known)}), {"hidden": 0.1}, seed=7
    )
    rest = split(replace(graph, splits={"all": parts.train}), SplitSettings())
    yield from discovered(TrainedModel(fit(rest, without_reranker(model))), parts.splits["hidden"])


def discovered(model, hidden):
    seconds, found = timed(model.discover, 1000)
    yield "discover", duration(seconds)
    found = found[~found.implied]  # the graph lacks some mirrors of its own, which are in no split
    for name, rows in (("top 100", found[:100]), ("top 1,000", found)):
        share = share_among(rows, model.scorer.graph, hidden)
        yield f"Its {name}: promised, and hidden", f"{rows.probability.mean():.2f}, {share:.2f}"


def with_planted_triples(graph):
    """1% more triples, spread over the splits: stated ones with an end replaced by another filler of
    that slot, so that neither types nor counts give them away."""
    random = np.random.default_rng(1)
    source = replace(graph, splits={"valid": graph.known})
    false = with_false_triples(source, random).splits["valid_false"]
    return with_wrong_triples(graph, random.choice(false, len(false) // 100, replace=False))


def with_wrong_triples(graph, wrong):
    ends = np.cumsum([len(graph.splits[name]) // 100 for name in ("valid", "test")])
    shares = zip(("valid", "test", "train"), np.split(wrong, ends), strict=True)
    splits = {name: np.r_[graph.splits[name], some].astype(np.int32) for name, some in shares}
    return replace(graph, splits=graph.splits | splits), wrong


def audit(_, model):
    graph, wrong = with_planted_triples(model.scorer.graph)
    yield from audited(TrainedModel(fit(graph, without_reranker(model))), wrong)


def checked(_, model):
    """The 1% are false triples that the dataset's makers checked, as CoDEx has."""
    graph = model.scorer.graph
    if len(false := graph.splits.get(LABELLED_FALSE, ())):
        wrong = np.random.default_rng(1).permutation(false)[: len(graph.known) // 100]
        unlabelled = replace(graph, splits={name: graph.splits[name] for name in SPLITS})
        graph = with_false_triples(
            with_wrong_triples(unlabelled, wrong)[0], np.random.default_rng(0)
        )
        yield from audited(TrainedModel(fit(graph, without_reranker(model))), wrong)


def audited(model, wrong):
    seconds, found = timed(model.audit, 100)
    yield "audit", duration(seconds)
    hits = share_among(found, model.scorer.graph, wrong) * len(found)
    yield "Wrong triples in its top 100", f"{hits:.0f} of {len(found)}"


def update(_, model):
    """A tenth of train arrives later. Both models are measured on test, which neither has."""
    graph, settings = model.scorer.graph, model.scorer.model.settings
    whole = replace(
        graph, splits={name: graph.splits[name] for name in ("train", "valid", "valid_false")}
    )
    parts = hold_out(
        replace(whole, splits={"all": graph.distinct(graph.train)}), {"later": 0.1}, seed=7
    )
    old = TrainedModel(fit(replace(whole, splits=whole.splits | {"train": parts.train}), settings))
    test = shuffled(graph, "test")[:5000]
    for name, work in (
        ("Retraining", lambda: fit(whole, settings)),
        ("update", lambda: old.update(labelled(graph, parts.splits["later"]))),
    ):
        seconds, new = timed(work)
        ranks = rank(new.scorer, test, model.scorer.known).filtered
        yield name, f"MRR {np.mean(1 / ranks):.3f} in {duration(seconds)}"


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
    parts = {
        part.__name__: part
        for part in (speed, calibration, discover, audit, checked, update, extend)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--parts", nargs="+", default=list(parts), choices=list(parts))
    options = parser.parse_args()
    keep_freed_memory()  # as the commands do
    for part in options.parts:
        found = parts[part](options.model, transkg.load(options.model))
        rows = [[work, options.model.name, str(result)] for work, result in found]
        name = "_".join([part, *options.model.resolve().parts[-2:]])
        publish(name, ["Work", "Model", "Result"], rows)


if __name__ == "__main__":
    main()
