"""Features and the heads that combine them, against plain loops."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from helpers import (
    graph_of,
    scrambled,
    towns,
    trained,
    untrained,
    with_evidence,
    with_neighbourhood,
    with_random_reranker,
)
from naive import brute_force_ranks, edges_of, path_ends
from transkg.errors import InputError
from transkg.evaluation.metrics import evaluate
from transkg.evaluation.ranking import rank
from transkg.graph.graph import ANCHOR, ANSWER, HEAD, TAIL
from transkg.graph.holdout import first_three_quarters, last_quarter
from transkg.graph.index import Queries
from transkg.graph.split import split
from transkg.scoring.feature import Feature
from transkg.scoring.heads import LinearHead
from transkg.scoring.scorer import Scorer
from transkg.settings.data import SplitSettings
from transkg.training.step import TrainStep


def fitted(graph=None, **values):
    return trained(graph, **{"model": "transet_plus", "epochs": 10} | values)[0]


@pytest.mark.parametrize("side", [HEAD, TAIL])
def test_the_score_is_the_weighted_sum_of_the_features(side):
    graph, scorer = towns(), with_evidence(scrambled(model="transet_plus"))
    scorer = replace(
        scorer, features=scorer.features[:3], head=LinearHead(scorer.head.weights[:, :11])
    )
    edges, count = edges_of(graph), len(graph.relations)
    triples = np.r_[graph.splits["test"][::5], graph.splits["test_false"][::9]]
    triples[0, 2] = triples[0, 0]
    expected, columns = [], []
    for triple, score in zip(
        triples.tolist(), Scorer(scorer.model).scores(triples, side), strict=True
    ):
        anchor, candidate, asked = (
            triple[ANCHOR[side]],
            triple[ANSWER[side]],
            triple[1] + count * (1 - side),
        )
        best, total = np.zeros((2, 3))
        for rule, confidence in zip(*scorer.features[-1].rules, strict=True):
            if rule[0] == asked and (ways := path_ends(edges, anchor, rule).count(candidate)):
                length = (rule >= 0).sum() - 2
                best[length] = max(best[length], confidence)
                total[length] += ways * confidence
        uses = len(edges[candidate, (asked + count) % (2 * count)])
        degree = sum(len(edges[candidate, each]) for each in range(2 * count))
        priors = [uses > 0, np.log1p(uses), np.log(degree)]
        columns.append([*priors, candidate == anchor, *best, *np.log1p(100 * total) / 3])
        expected.append(scorer.head.weights[asked] @ [score, *columns[-1]])
    np.testing.assert_allclose(scorer.scores(triples, side), expected, atol=1e-4)

    pairs = scorer.index, scorer.index.queries(triples, side), triples[:, ANSWER[side]]
    values = [column for feature in scorer.features for column in feature.values(*pairs)]
    np.testing.assert_allclose(np.transpose(values), columns, atol=1e-5)


@pytest.mark.parametrize("name", ["transet_plus", "transrft", "complex", "popularity"])
def test_evidence_helps_any_model(name):
    metrics = evaluate(fitted(model=name, evidence=True), [10]).metrics
    assert metrics["filtered"]["mrr"] > metrics["without_evidence"]["mrr"] + 0.05


def test_in_the_first_stage_a_path_never_counts_against_a_candidate():
    whole = replace(towns(), splits={"all": towns().known})
    scorer = fitted(split(whole, SplitSettings(group_pairs=True)))
    columns = [
        "model",
        *(x for each in scorer.features for x in each.columns[: each.first_stage_columns]),
    ]
    assert (scorer.head.weights[:, columns.index("best rule of one step") :] >= 0).all()


def test_neither_test_nor_the_last_quarter_of_valid_informs_the_head_or_the_reranker():
    first, graph = fitted(patience=0), towns()
    used, measured = (
        set(map(tuple, f(graph).tolist())) for f in (first_three_quarters, last_quarter)
    )
    assert (len(measured), used & measured) == (-(-len(graph.splits["valid"]) // 4), set())
    other_valid = graph.splits["valid"].copy()
    other_valid[[tuple(triple) in measured for triple in other_valid.tolist()]] = graph.train[0]
    for changed in ({"test": graph.splits["test_false"]}, {"valid": other_valid}):
        second = fitted(replace(graph, splits=graph.splits | changed), patience=0)
        np.testing.assert_array_equal(first.head.weights, second.head.weights)
        torch.testing.assert_close(first.reranker.tables, second.reranker.tables, rtol=0, atol=0)
        torch.testing.assert_close(first.model.weights, second.model.weights, rtol=0, atol=0)


def test_an_entity_gains_nothing_by_being_absent_from_train():
    scorer = with_evidence(
        untrained(graph_of(train=["a r b", "c s d"], test=["a r e"]), model="transe")
    )
    queries = Queries(np.array([0, 0]), np.array([0, 0]))
    priors = np.array(scorer.features[0].values(scorer.index, queries, np.array([3, 4])))
    np.testing.assert_array_equal(priors[:, 0], priors[:, 1])


@pytest.mark.parametrize("rows", [["a r b"], ["a r a"], ["a r b", "b r c", "c s a"]])
def test_a_graph_without_rules_or_valid_still_scores(rows):
    scorer = fitted(graph_of(train=rows, valid=[]), path_length=4)
    assert scorer.distances(scorer.graph.train, HEAD).isfinite().all()


def omegas(scorer, triples, side):
    return scorer.distances(triples, side) / Scorer(scorer.model).distances(triples, side)


def test_omega_counts_a_neighbour_that_links_an_entity_to_itself():
    graph = graph_of(train=["a r b", "a n b", "c n c"], test=["c r c"])
    scorer = with_neighbourhood(scrambled(graph, model="transrft"))
    assert omegas(scorer, graph.splits["test"], TAIL).item() == pytest.approx(1 - 0.7 / 3)


def test_omega_is_the_product_over_the_three_closest_relations():
    scorer, graph = with_neighbourhood(scrambled(model="transrft", recipe="margin")), towns()
    count = len(graph.relations)
    pairs = [{(h, t) for h, r, t in graph.train.tolist() if r == n} for n in range(count)]
    pairs += [{(t, h) for h, t in each} for each in pairs]

    def omega(h, r, t):
        shared = {n: len(pairs[n] & pairs[r]) for n in range(2 * count) if n != r}
        confidence = {n: both / (len(pairs[n]) + 1) for n, both in shared.items() if both}
        closest = sorted(
            confidence, key=lambda n: -confidence[n] * (shared[n] / (len(pairs[r]) + 1)) ** 0.5
        )
        return np.prod([1 - 0.7 * confidence[n] for n in closest[:3] if (h, t) in pairs[n]])

    triples = np.r_[graph.splits["test"], graph.train[::10]]  # train has inverse pairs
    expected = [omega(*triple) for triple in triples.tolist()]
    assert min(expected) < 0.6
    in_loss = TrainStep(scorer).loss.omega(*scorer.model.ids(triples).unbind(1))
    for found in (in_loss, omegas(scorer, triples, HEAD), omegas(scorer, triples, TAIL)):
        np.testing.assert_allclose(found, expected, rtol=1e-6)


class CountsOwnAnswers(Feature):
    """The manual's example, which has no fast path."""

    columns = ("candidate's own answers",)

    def values(self, index, queries, candidates):
        return [np.log1p(index.answer_counts(Queries(candidates, queries.relations)))]


def test_a_feature_with_only_values_is_ranked_exactly_and_a_slip_in_it_is_named():
    scorer = with_evidence(scrambled(model="transe"))
    feature = CountsOwnAnswers(scorer.model, {})
    scorer = with_random_reranker(replace(scorer, features=(*scorer.features, feature)))
    test = towns().splits["test"][::5]
    np.testing.assert_array_equal(rank(scorer, test, scorer.known), brute_force_ranks(scorer, test))
    feature.check(scorer.index, test)
    feature.columns = ("one", "two")
    with pytest.raises(InputError, match=r"CountsOwnAnswers.values must give .* shape \(2, "):
        feature.check(scorer.index, test)
