"""Walks, rules and evidence, against plain loops over sets of triples."""

from collections import defaultdict
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch

from helpers import graph_of, scrambled, towns, untrained, with_evidence
from transkg.evaluation.holdout import fitting_part, last_quarter
from transkg.evaluation.metrics import evaluate
from transkg.graph import paths
from transkg.graph.graph import HEAD, TAIL
from transkg.graph.paths import Links, Questions, Routes
from transkg.graph.rules import mine_rules
from transkg.graph.split import split
from transkg.models.adjustments import adjustment_of
from transkg.models.adjustments.base import adjusted_distances
from transkg.models.adjustments.evidence import SIGNS
from transkg.settings.resolve import in_use, run_settings
from transkg.settings.data import SplitSettings
from transkg.training.loop import train


def edges_of(graph):
    edges = defaultdict(set)
    for h, r, t in graph.train.tolist():
        edges[h, r].add(t)
        edges[t, r + len(graph.relations)].add(h)
    return edges


def slow_ends(edges, anchor, route):
    """The end of each path along a padded route."""
    steps = [step for step in route[1:] if step >= 0]
    found = [([anchor], 1)]
    for step in steps:
        found = [
            ([*visits, end], breadth * len(edges[visits[-1], step]))
            for visits, breadth in found
            for end in edges[visits[-1], step] - set(visits)
        ]
    return [visits[-1] for visits, breadth in found if breadth <= paths.BREADTH or len(steps) == 1]


@cache
def rules():
    return mine_rules(towns(), Links(towns()), 3)


def trained(graph=None, **values):
    values = {"model": "transet_plus", "dim": 8, "epochs": 10, "device": "cpu"} | values
    return train(graph or towns(), run_settings(values))[0]


@pytest.mark.parametrize(("breadth", "at_once"), [(500, 2**17), (6, 5)])
def test_a_walk_finds_every_path_that_is_narrow_enough(monkeypatch, breadth, at_once):
    table, links, edges = rules().routes, Links(towns()), edges_of(towns())
    monkeypatch.setattr(paths, "BREADTH", breadth)
    monkeypatch.setattr(paths, "AT_ONCE", at_once)
    queries = sorted(edges)[::37]
    found = links.reach(Questions(*np.array(queries).T), Routes(table, 2 * links.relations))
    expected = [
        (number * links.entities + end, row)
        for number, (anchor, step) in enumerate(queries)
        for row in np.flatnonzero(table[:, 0] == step)
        for end in slow_ends(edges, anchor, table[row])
    ]
    assert len(expected) > 100
    np.testing.assert_array_equal(np.c_[found[:2]].repeat(found[2], axis=0), sorted(expected))


def test_confidence_is_the_share_of_reached_entities_that_are_answers():
    edges = edges_of(towns())
    queries = list(edges)
    for route, confidence in list(zip(*rules(), strict=True))[::11]:
        verdicts = [
            end in edges[anchor, step]
            for anchor, step in queries
            if step == route[0]
            for end in set(slow_ends(edges, anchor, route))
        ]
        assert confidence == pytest.approx(sum(verdicts) / (len(verdicts) + 3))


def test_the_rules_that_made_the_graph_are_found_and_no_triple_supports_itself():
    names = [*towns().relations, *(f"~{name}" for name in towns().relations)]
    found = {
        " ".join(names[step] for step in route if step >= 0): confidence
        for route, confidence in zip(*rules(), strict=True)
    }
    for rule in ("livesIn worksFor seat", "~livesIn ~seat ~worksFor", "worksFor ~employs"):
        assert found[rule] > 0.7
    assert not {"livesIn livesIn", "sex sex knows ~knows"} & found.keys()


def test_a_hub_gives_a_bounded_number_of_paths():
    graph = graph_of(train=[f"e{n} in hub" for n in range(20_000)])
    links, siblings = Links(graph), Routes(np.array([[0, 0, 1], [1, 1, -1]]), 2)
    cells, routes, _ = links.reach(
        Questions(np.arange(20_001), (np.arange(20_001) == 20_000) * 1), siblings
    )
    assert (len(cells), set(routes)) == (20_000, {1})  # and not 20,000²


@pytest.mark.parametrize("side", [HEAD, TAIL])
def test_the_score_is_the_weighed_sum_of_the_signs(side):
    model = scrambled(model="transet_plus")
    evidence, edges, count = with_evidence(model), edges_of(towns()), len(towns().relations)
    triples = torch.cat([model.triples("test")[::5], model.triples("test_false")[::9]])
    triples[0, 2] = triples[0, 0]
    expected = []
    for triple, distance in zip(
        triples.tolist(), model.distances(triples, side).tolist(), strict=True
    ):
        anchor, candidate, step = (
            triple[2 - 2 * side],
            triple[2 * side],
            triple[1] + count * (1 - side),
        )
        best, total = np.zeros((2, 3))
        for route, confidence in zip(*evidence.rules, strict=True):
            if route[0] == step and (ways := slow_ends(edges, anchor, route).count(candidate)):
                length = (route >= 0).sum() - 2
                best[length] = max(best[length], confidence)
                total[length] += ways * confidence
        uses = len(edges[candidate, (step + count) % (2 * count)])
        degree = sum(len(edges[candidate, each]) for each in range(2 * count))
        standing = [uses > 0, np.log1p(uses), np.log(degree), candidate == anchor]
        signs = [-distance, *standing, *best, *np.log1p(100 * total) / 3]
        expected.append(-evidence.weights[step] @ signs)
    np.testing.assert_allclose(
        adjusted_distances(model, evidence, triples, side), expected, atol=1e-4
    )


@pytest.mark.parametrize("name", ["transet_plus", "transrft", "complex", "popularity"])
def test_evidence_helps_any_model(name):
    model = trained(model=name, evidence=True)
    metrics = evaluate(model, [10]).metrics
    assert metrics["filtered"]["mrr"] > metrics["without_evidence"]["mrr"] + 0.05
    assert in_use(model.settings)["evidence"]


def test_a_link_never_counts_against_a_candidate_even_where_the_split_rewards_that():
    whole = replace(towns(), splits={"all": towns().known})
    weights = adjustment_of(trained(split(whole, SplitSettings(group_pairs=True)))).weights
    assert (weights[:, SIGNS.index("best rule of one step") :] >= 0).all()
    assert (weights[:, SIGNS.index("itself")] < 0).all()


def test_neither_test_nor_the_measuring_part_of_valid_informs_the_weights():
    first, graph = trained(patience=0), towns()
    fitted, measured = (set(map(tuple, f(first).tolist())) for f in (fitting_part, last_quarter))
    assert (len(measured), fitted & measured) == (-(-len(graph.splits["valid"]) // 4), set())
    other_test = replace(graph, splits=graph.splits | {"test": graph.splits["test_false"]})
    other_valid = graph.splits["valid"].copy()
    other_valid[[tuple(triple) in measured for triple in other_valid.tolist()]] = graph.train[0]
    for changed in (other_test, replace(graph, splits=graph.splits | {"valid": other_valid})):
        second = trained(changed, patience=0)
        assert all(torch.equal(first.weights[name], second.weights[name]) for name in first.weights)


def test_an_entity_gains_nothing_by_being_absent_from_train():
    model = untrained(graph_of(train=["a r b", "c s d"], test=["a r e"]), model="transet_plus")
    signs = np.array(with_evidence(model).standing(np.array([0, 0]), np.array([3, 4])))
    np.testing.assert_array_equal(signs[:, 0], signs[:, 1])


@pytest.mark.parametrize("rows", [["a r b"], ["a r a"], ["a r b", "b r c", "c s a"]])
def test_a_graph_without_rules_or_valid_still_scores(rows):
    model = trained(graph_of(train=rows, valid=[]), path_length=4)
    assert (
        adjusted_distances(model, adjustment_of(model), model.triples("train"), HEAD)
        .isfinite()
        .all()
    )
