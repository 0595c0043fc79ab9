"""Small graphs and models for the tests."""

from dataclasses import replace
from functools import cache

import numpy as np
import torch

from transkg.graph.split import split
from transkg.graph.vocabulary import Text, Vocabulary
from transkg.scoring.heads import LinearHead, ProductHead
from transkg.scoring.network import Network
from transkg.scoring.scorer import Scorer
from transkg.scoring.shortlist import OWN_COLUMNS
from transkg.settings.data import SourceSettings, SplitSettings
from transkg.settings.parts import model_class
from transkg.settings.resolve import MODELS, run_settings
from transkg.sources.builder import GraphBuilder
from transkg.sources.own import read_own
from transkg.sources.schema import SUBCLASS
from transkg.training.fit import fit_uncalibrated, mined_features
from transkg.training.fit_network import first_weights

LEARNERS = [name for name in MODELS if name != "popularity"]

# Every model as it comes, and each setting that changes a formula.
VARIANTS = [{"model": name} for name in LEARNERS] + [
    {"model": "transe", "norm": 1},
    {"model": "transh", "norm": 1},
    {"model": "transd", "norm": 1},
    {"model": "transet", "norm": 1},
    {"model": "transet", "dim": 5},
    {"model": "transet", "dim": 5, "norm": 1},
    {"model": "transet", "dim": 1},
    {"model": "transet", "reverse": True, "slot_types": "inferred"},
    {"model": "transrft", "norm": 2, "slack": 0.5},
    {"model": "transrft", "norm": 1},
    {"model": "transr", "relation_dim": 3, "reverse": True},
    {"model": "tkrl", "encoder": "rhe"},
    {"model": "rotate", "norm": 1},
]


def describe(values):
    return "-".join(
        str(value) if key == "model" else f"{key}={value}" for key, value in values.items()
    )


def town_triples(towns=8, residents=14):
    """People know their neighbours, work in their town and speak its language."""
    random, triples = np.random.default_rng(0), set()
    for town in range(towns):
        people = [f"person{town}-{n}" for n in range(residents)]
        triples.add((f"town{town}", "mayor", people[0]))
        for person in people:
            firm = f"firm{town}-{random.integers(2)}"
            triples |= {
                (person, "livesIn", f"town{town}"),
                (person, "speaks", f"language{town % 3}"),
            }
            triples |= {
                (person, "worksFor", firm),
                (firm, "employs", person),
                (firm, "seat", f"town{town}"),
            }
            triples |= {
                (person, "knows", str(other))
                for other in random.choice(people, 4)
                if other != person
            }
            triples.add((person, "sex", f"sex{random.integers(2)}"))
    return sorted(triples)


@cache
def towns(**size):
    triples, builder = town_triples(**size), GraphBuilder()
    builder.add_triples("all", *zip(*triples, strict=True))
    builder.add_signatures(
        ["livesIn", "worksFor", "employs", "seat", "mayor", "speaks"],
        ["Person", "Person", "Firm", "Firm", "Town", "Agent"],
        ["Town", "Firm", "Person", "Town", "Person", ""],
    )
    typed = sorted({head for head, _, _ in triples})
    builder.add_types(typed, [name.rstrip("-0123456789").capitalize() for name in typed])
    for child, parent in [("Person", "Agent"), ("Firm", "Agent"), ("Agent", "Being")]:
        builder.schema.add(child, SUBCLASS, parent)
    return split(
        builder.build(), SplitSettings(group_pairs=False)
    )  # so that inverses can be learnt


def graph_of(**parts):
    """A ready split from strings such as "a r b"."""
    builder = GraphBuilder()
    for name, rows in parts.items():
        builder.add_triples(name, *([row.split()[column] for row in rows] for column in range(3)))
    return builder.build()


def graph_with(entities, **names):
    """A graph of just these entities, in this order. Keywords give some of them names."""
    texts = {"entities": {label: Text(name) for label, name in names.items()}}
    return replace(graph_of(train=["a r b"]), entities=entities, vocabulary=Vocabulary(texts))


def untrained(graph=None, **values):
    settings = run_settings({"dim": 6, "device": "cpu"} | values)
    model = model_class(settings.source)(graph or towns(), settings)
    model.initialise()
    return model


def trained(graph=None, **values):
    """A scorer without a calibrator, and its history."""
    settings = run_settings({"model": "transet", "dim": 8, "device": "cpu"} | values)
    return fit_uncalibrated(graph or towns(), settings)


def scrambled(graph=None, **values):
    """A model with random weights, since identities and zeros at the start would hide mistakes."""
    model, generator = untrained(graph, **values), torch.Generator().manual_seed(1)
    for name, table in model.learnt.items():
        noise = 0.3 * torch.randn(table.shape, generator=generator)
        if "basis" in model.weights and name not in (
            "kernel",
            "angle",
        ):  # odd sizes keep one place empty
            noise = noise * model.weights["basis"].any(dim=1)
        table += noise
    return model


def with_evidence(model):
    """Real rules, and random weights."""
    features = _features(model, evidence=True, path_length=3)
    shape = 2 * len(model.graph.relations), 1 + sum(x.first_stage_columns for x in features)
    weights = np.random.default_rng(0).uniform(0.1, 2, shape).astype(np.float32)
    return Scorer(model, features, LinearHead(weights))


def with_random_reranker(scorer, shortlist=10):
    """It corrects by about as much as the first stage's scores differ."""
    settings = scorer.model.settings.model_copy(update={"shortlist": shortlist})
    columns = len(OWN_COLUMNS) + sum(len(each.columns) for each in scorer.features)
    relations, generator = 2 * len(scorer.graph.relations), torch.Generator().manual_seed(0)
    weights = {
        name: 0.3 * torch.randn(table.shape, generator=generator)
        for name, table in first_weights(2 * columns, relations, generator).items()
    }
    fixed = {"used": torch.arange(columns), "rows": torch.arange(relations)}
    fixed |= {"mean": torch.zeros(2 * columns), "deviation": torch.full((2 * columns,), 10.0)}
    moved = scorer.with_model(scorer.model.but(settings=settings))
    return replace(moved, reranker=Network(fixed | weights))


def with_neighbourhood(model, strength=0.7):
    return Scorer(model, _features(model, neighbourhood="scoring"), ProductHead(strength))


def _features(model, **values):
    others = untrained(model.graph, model="transe", **values)
    return tuple(each.on(model) for each in mined_features(others))


def read(**source):
    """The graph in some files, and the notes on reading it."""
    builder = GraphBuilder()
    paths = {k: list(map(str, v)) for k, v in source.items() if isinstance(v, list)}
    paths |= {k: str(v) for k, v in source.items() if k == "splits"}
    read_own(SourceSettings.parse(source | paths), builder)
    return builder.build(), builder.notes


def labelled(graph, part="all"):
    return [
        (graph.entities[h], graph.relations[r], graph.entities[t]) for h, r, t in graph.splits[part]
    ]


def signatures(graph):
    return {
        r: (graph.types[d], graph.types[t])
        for r, (d, t) in zip(graph.relations, graph.slots, strict=True)
    }
