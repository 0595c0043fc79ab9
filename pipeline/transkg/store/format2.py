"""A scorer as named tables. A model's keep their own names, and any other's is "part.table"."""

from collections import defaultdict

import numpy as np
import torch

from transkg.graph.graph import Graph
from transkg.models.base.model import Weights
from transkg.scoring.calibrator import Calibrator
from transkg.scoring.feature import Tables
from transkg.scoring.heads import Head, LinearHead, ProductHead
from transkg.scoring.network import Network
from transkg.scoring.scorer import Scorer
from transkg.settings.parts import model_class, part_class
from transkg.settings.run import RunSettings


def tables_of(scorer: Scorer) -> Tables:
    names = scorer.model.settings.feature_names
    parts = {name: each.tables for name, each in zip(names, scorer.features, strict=True)}
    match scorer.head:
        case LinearHead(weights):
            parts["head"] = {"weights": weights}
        case ProductHead(strength):
            parts["head"] = {"strength": np.array(strength, np.float32)}
    if scorer.reranker:
        parts["reranker"] = _arrays(scorer.reranker.tables)
    if scorer.calibrator:
        parts["calibrator"] = calibrator_tables(scorer.calibrator)
    tables = {f"{part}.{name}": x for part, own in parts.items() for name, x in own.items()}
    tables |= _arrays(scorer.model.weights)
    return {name: np.asarray(table, order="C") for name, table in tables.items()}


def scorer_of(tables: Tables, graph: Graph, settings: RunSettings, device: torch.device) -> Scorer:
    if len(tables.get("entity", graph.entities)) != len(graph.entities):
        raise ValueError("it has other entities than labels.json")
    if not all(np.isfinite(table.sum(dtype=np.float32)) for table in tables.values()):
        raise ValueError("it holds numbers that are not finite")

    def take(part: str) -> Tables:
        names = [name for name in tables if name.startswith(f"{part}.")]
        return {name.partition(".")[2]: tables.pop(name) for name in names}

    mined = {name: take(name) for name in settings.feature_names}
    head: Head | None = None
    if settings.evidence:
        head = LinearHead(tables.pop("head.weights"))
    elif mined:
        head = ProductHead(float(tables.pop("head.strength")))
    reranker = Network(_tensors(own)) if (own := take("reranker")) else None
    calibrator = calibrator_of(own) if (own := take("calibrator")) else None
    model = model_class(settings.source)(graph, settings, device, _tensors(tables))
    features = tuple(part_class("feature", name)(model, own) for name, own in mined.items())
    return Scorer(model, features, head, calibrator, reranker)


def calibrator_tables(calibrator: Calibrator) -> Tables:
    tables = dict(vars(calibrator))
    for number, network in enumerate(tables.pop("networks")):
        tables |= {f"{number}.{name}": x for name, x in _arrays(network.tables).items()}
    return tables


def calibrator_of(tables: Tables) -> Calibrator:
    parts: defaultdict[str, Tables] = defaultdict(dict)
    for name, table in sorted(tables.items()):
        number, _, own = name.rpartition(".")
        parts[number][own] = table
    own_tables = parts.pop("")
    return Calibrator(**own_tables, networks=tuple(Network(_tensors(x)) for x in parts.values()))


def _arrays(weights: Weights) -> Tables:
    return {name: table.cpu().numpy() for name, table in weights.items()}


def _tensors(tables: Tables) -> Weights:
    return {name: torch.from_numpy(table) for name, table in tables.items()}
