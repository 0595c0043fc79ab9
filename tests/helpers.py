"""Small graphs and models for the tests."""

from dataclasses import replace
from functools import cache

import numpy as np
import torch

from transkg.graph.rules import mine_rules
from transkg.graph.split import split
from transkg.graph.vocabulary import Text, Vocabulary
from transkg.models import model_class
from transkg.models.adjustments.evidence import SIGNS, Evidence
from transkg.settings.catalogue import MODELS, run_settings
from transkg.settings.data import SourceSettings, SplitSettings
from transkg.sources.builder import GraphBuilder
from transkg.sources.own import read_own
from transkg.sources.schema import SUBCLASS

CPU = torch.device("cpu")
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
    {"model": "transr", "relation_dim": 3, "reverse": True},
    {"model": "tkrl", "encoder": "rhe"},
    {"model": "rotate", "norm": 2},
]


def describe(values):
    return "-".join(
        str(value) if key == "model" else f"{key}={value}" for key, value in values.items()
    )


def town_facts(towns=8, residents=14):
    """People know their neighbours, work in their town and speak its language."""
    random, facts = np.random.default_rng(0), set()
    for town in range(towns):
        people = [f"person{town}-{n}" for n in range(residents)]
        facts.add((f"town{town}", "mayor", people[0]))
        for person in people:
            firm = f"firm{town}-{random.integers(2)}"
            facts |= {(person, "livesIn", f"town{town}"), (person, "speaks", f"language{town % 3}")}
            facts |= {
                (person, "worksFor", firm),
                (firm, "employs", person),
                (firm, "seat", f"town{town}"),
            }
            facts |= {
                (person, "knows", str(other))
                for other in random.choice(people, 4)
                if other != person
            }
            facts.add((person, "sex", f"sex{random.integers(2)}"))
    return sorted(facts)


@cache
def towns(**size):
    facts, builder = town_facts(**size), GraphBuilder()
    builder.add_facts("all", *zip(*facts, strict=True))
    builder.add_signatures(
        ["livesIn", "worksFor", "employs", "seat", "mayor", "speaks"],
        ["Person", "Person", "Firm", "Firm", "Town", "Agent"],
        ["Town", "Firm", "Person", "Town", "Person", ""],
    )
    typed = sorted({head for head, _, _ in facts})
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
        builder.add_facts(name, *([row.split()[column] for row in rows] for column in range(3)))
    return builder.build()


def graph_with(entities, **names):
    """A graph of just these entities, in this order. Keywords give some of them names."""
    texts = {"entities": {label: Text(name) for label, name in names.items()}}
    return replace(graph_of(train=["a r b"]), entities=entities, vocabulary=Vocabulary(texts))


def untrained(graph=None, **values):
    settings = run_settings({"dim": 6, "device": "cpu"} | values)
    return model_class(settings.model)(graph or towns(), settings, CPU)


def scrambled(graph=None, **values):
    """A model with random weights, since identities and zeros at the start would hide mistakes."""
    model, generator = untrained(graph, **values), torch.Generator().manual_seed(1)
    for name, table in model.weights.items():
        if table.is_floating_point() and name not in ("basis", "shares"):
            noise = 0.3 * torch.randn(table.shape, generator=generator)
            if "basis" in model.weights and name != "kernel":  # odd sizes keep one place empty
                noise = noise * model.weights["basis"].any(dim=1)
            table += noise
    return model


def with_evidence(model):
    """Real rules, and random weights."""
    shape = 2 * len(model.graph.relations), len(SIGNS)
    weights = np.random.default_rng(0).uniform(0.1, 2, shape).astype(np.float32)
    return Evidence(model, mine_rules(model.graph, model.links, 3), weights)


def read(**source):
    """The graph in some files, and the notes on reading it."""
    builder = GraphBuilder()
    paths = {k: list(map(str, v)) for k, v in source.items() if isinstance(v, list)}
    paths |= {k: str(v) for k, v in source.items() if k == "splits"}
    read_own(SourceSettings.parse(source | paths), builder)
    return builder.build(), builder.notes


def labelled(graph, part="all"):
    return [
        (graph.entities[h], graph.relations[r], graph.entities[t]) for h, r, t in graph.parts[part]
    ]


def signatures(graph):
    return {
        r: (graph.types[d], graph.types[t])
        for r, (d, t) in zip(graph.relations, graph.slots, strict=True)
    }
