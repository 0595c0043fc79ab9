"""PyKEEN as an oracle: its scores on our weights, and its ranks on our scores."""

import numpy as np
import pytest
import torch
from pykeen.evaluation import RankBasedEvaluator
from pykeen.evaluation.evaluator import create_sparse_positive_filter_, filter_scores_
from pykeen.nn import modules

from helpers import (
    scrambled,
)
from transkg.evaluation.metrics import evaluate
from transkg.graph.graph import ANSWER, HEAD, TAIL
from transkg.scoring.scorer import Scorer


def as_complex(x):
    return torch.complex(*x.chunk(2, -1))


def transh(h, r, t):
    return modules.TransHInteraction(p=2)(h, (r["normal"], r["shift"]), t)


def transd(h, r, t):
    interaction = modules.TransDInteraction(p=2, power_norm=False)
    return interaction(h.chunk(2, -1), (r["shift"], r["projector"]), t.chunk(2, -1))


def ntn(h, r, t):
    s = r["tensor"].unflatten(1, (r["output"].shape[1], -1))
    parts = s[..., :-1, :-1].mT, s[..., -1, :-1], s[..., :-1, -1], s[..., -1, -1], r["output"]
    return modules.NTNInteraction()(h, parts, t)


THEIRS = {
    "unstructured": lambda h, r, t: modules.UMInteraction(p=2, power_norm=False)(h, (), t),
    "transe": lambda h, r, t: modules.TransEInteraction(p=2)(h, r["shift"], t),
    "transh": transh,
    "transr": lambda h, r, t: modules.TransRInteraction(p=2, power_norm=False)(
        h, (r["shift"], r["matrix"].mT), t
    ),
    "transd": transd,
    "se": lambda h, r, t: modules.SEInteraction(p=1)(h, (r["head_matrix"], r["tail_matrix"]), t),
    "ntn": ntn,
    "distmult": lambda h, r, t: modules.DistMultInteraction()(h, r["scale"], t),
    "complex": lambda h, r, t: modules.ComplExInteraction()(*map(as_complex, (h, r["scale"], t))),
    "rotate": lambda h, r, t: modules.RotatEInteraction()(*map(as_complex, (h, r["rotation"], t))),
}


@pytest.mark.parametrize("name", THEIRS)
def test_scores_equal_pykeens(name):
    model = scrambled(model=name, **({"norm": 2} if name == "rotate" else {}))  # its RotatE is L2
    model.weights["entity"] *= 0.2  # its TransR and TransD clamp projections longer than 1
    triples = model.ids(model.graph.splits["test"])
    head, tail = model.rows("entity", triples[:, 0]), model.rows("entity", triples[:, 2])
    theirs = THEIRS[name](head, model.relation_rows(triples[:, 1], TAIL), tail)
    np.testing.assert_allclose(-model.distances(triples, TAIL), theirs, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("name", ["transet", "transrft", "complex", "popularity"])
@pytest.mark.parametrize("protocol", ["raw", "filtered"])
def test_metrics_equal_pykeens_on_the_same_scores(name, protocol):
    model = scrambled(model=name, neighbourhood="none")
    evaluator = RankBasedEvaluator(filtered=protocol == "filtered")
    triples, known = (
        model.ids(model.graph.splits["test"]),
        torch.from_numpy(model.graph.known).long(),
    )
    rows, count = torch.arange(len(triples)), len(model.graph.entities)
    for side, target in ((HEAD, "head"), (TAIL, "tail")):
        grid = triples[:, None].repeat(1, count, 1)
        grid[:, :, ANSWER[side]] = torch.arange(count)
        scores = -model.distances(grid.view(-1, 3), side).view(len(triples), count)
        true = scores[rows, triples[:, ANSWER[side]]]
        if protocol == "filtered":
            scores = filter_scores_(
                scores, create_sparse_positive_filter_(triples, known, filter_col=ANSWER[side])[0]
            )
            scores[rows, triples[:, ANSWER[side]]] = true
        evaluator.process_scores_(triples, target, scores, true_scores=true[:, None])

    theirs, ours = evaluator.finalize(), evaluate(Scorer(model), [1, 10]).metrics[protocol]
    for key, their_key in {
        "mr": "mr",
        "mrr": "mrr",
        "hits_at_1": "hits@1",
        "hits_at_10": "hits@10",
    }.items():
        assert ours[key] == pytest.approx(
            theirs.get_metric(f"both.realistic.{their_key}"), abs=1e-4
        )
