"""TorchKGE, by the training loop of its tutorial."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import psutil
import torch
import torchkge
from torchkge import models
from torchkge.sampling import UniformNegativeSampler
from torchkge.utils import DataLoader

from trainers.peer import SGD_LR, Clock, Enough, ranking
from transkg.graph.graph import Graph

# These rank through a table of relations × entities × dim, which is 7.5 GiB for FB15K.
PROJECTING, LARGEST_TABLE = ("transh", "transr", "transd"), psutil.virtual_memory().total / 2


def new_model(values, *sizes):
    dim = values["dim"]
    return {
        "transe": lambda: models.TransEModel(dim, *sizes, f"L{values['norm']}"),
        "transh": lambda: models.TransHModel(dim, *sizes),
        "transr": lambda: models.TransRModel(dim, dim, *sizes),
        "transd": lambda: models.TransDModel(dim, dim, *sizes),
        "distmult": lambda: models.DistMultModel(dim, *sizes),
        "complex": lambda: models.ComplExModel(dim, *sizes),
    }[values["model"]]()


def trial(folder, values, limit):
    graph, device = Graph.load(Path(folder)), values["device"]
    sizes = len(graph.entities), len(graph.relations)
    names = {
        k: {n: n for n in range(size)} for k, size in zip(("ent2ix", "rel2ix"), sizes, strict=True)
    }
    known = {f"dict_of_{name}": defaultdict(set) for name in ("heads", "tails", "rels")}
    for h, r, t in graph.known.tolist():
        known["dict_of_heads"][t, r].add(h)
        known["dict_of_tails"][h, r].add(t)

    def as_theirs(triples):
        columns = dict(zip(("heads", "relations", "tails"), triples.T.contiguous(), strict=True))
        return torchkge.KnowledgeGraph(kg=columns, **names, **known)

    # Its loader does not shuffle.
    train = as_theirs(torch.from_numpy(graph.train).long()[torch.randperm(len(graph.train))])
    model, sampler = new_model(values, *sizes).to(device), UniformNegativeSampler(train)
    loader = DataLoader(train, values["batch_size"], use_cuda=None if device == "cpu" else "all")
    loss = torchkge.MarginLoss(values["margin"])
    optimiser = torch.optim.SGD(model.parameters(), SGD_LR)
    clock = Clock(len(loader), limit)
    with suppress(Enough):
        for _ in range(values["epochs"]):
            for batch in loader:
                optimiser.zero_grad()
                (total := loss(*model(*batch, *sampler.corrupt_batch(*batch)))).backward()
                optimiser.step()
                total.item()
                clock.tick()
            model.normalize_parameters()

    @torch.no_grad()
    def hits(triples, size):
        evaluator = torchkge.LinkPredictionEvaluator(model, as_theirs(triples))
        evaluator.evaluate(size, verbose=False)
        return evaluator.hit_at_k(10)[1]

    if values["model"] in PROJECTING and 4 * sizes[0] * sizes[1] * values["dim"] > LARGEST_TABLE:
        return clock.figures()
    return clock.figures() | ranking(hits, graph, limit)
