import numpy as np
import pytest
import torch

from helpers import (
    VARIANTS,
    describe,
    graph_of,
    scrambled,
    untrained,
    with_evidence,
    with_neighbourhood,
)
from naive import brute_force_ranks
from transkg.errors import InputError
from transkg.evaluation.classification import thresholds
from transkg.evaluation.metrics import evaluate
from transkg.evaluation.ranking import rank, rank_each
from transkg.graph.holdout import last_quarter
from transkg.graph.negatives import with_false_triples
from transkg.graph.statistics import CATEGORIES, categories
from transkg.report.page import best_first
from transkg.scoring.scorer import Scorer


def assert_exact(model, scorers=None, tile=(16, 50)):
    scorers, triples = scorers or [Scorer(model)], model.graph.splits["test"][::3]
    for ranks, each in zip(
        rank_each(scorers, triples, scorers[0].known, tile), scorers, strict=True
    ):
        np.testing.assert_array_equal(ranks, brute_force_ranks(each, triples))


def ranks_of_test(model):
    return rank(scorer := Scorer(model), model.graph.splits["test"], scorer.known)


@pytest.mark.parametrize("values", [*VARIANTS, {"model": "popularity"}], ids=describe)
def test_ranks_equal_brute_force(values):
    assert_exact(scrambled(**values))


@pytest.mark.parametrize("tile", [(1, 1000), (1000, 7), (0, 0)])
def test_the_tile_changes_no_rank(tile):
    assert_exact(scrambled(model="transet"), tile=tile)


@pytest.mark.parametrize(
    "values", [each for each in VARIANTS if each["model"] in ("transr", "tkrl")], ids=describe
)
@pytest.mark.parametrize("room", [0, 2**29])
def test_ranks_by_pairs_of_coordinates_equal_brute_force(values, room, monkeypatch):
    monkeypatch.setattr("transkg.models.kernels.lengths.MANY_MATRICES", 1)
    monkeypatch.setattr("transkg.models.kernels.product.KEPT_BYTES", room)
    assert_exact(scrambled(**values))


@pytest.mark.slow
def test_compiled_ranks_equal_brute_force():
    assert_exact(scrambled(model="transrft", compile="always"))


@pytest.mark.parametrize("name", ["transe", "transrft"])
def test_neighbourhoods_share_a_scan_without_disturbing_each_other(name):
    model = scrambled(model=name)
    assert_exact(model, [with_neighbourhood(model), Scorer(model), with_neighbourhood(model, 1.0)])


@pytest.mark.parametrize("name", ["transet_plus", "transrft", "complex", "popularity"])
def test_ranks_with_evidence_equal_brute_force(name):
    model = scrambled(model=name)
    assert_exact(model, [with_evidence(model), Scorer(model)])


def test_near_ties_far_from_the_origin_are_ranked_by_the_formula():
    model = scrambled(model="transe")
    model.weights["entity"] = 100 + 1e-2 * model.weights["entity"]  # the expansion cancels badly
    model.weights["shift"] *= 1e-2
    assert_exact(model, [Scorer(model), with_evidence(model)])


def test_ties_take_the_mean_rank():
    graph = graph_of(train=["a r b", "c r d"], test=["a r e"])
    model = untrained(graph, model="transe")
    model.weights["entity"].zero_()
    ranks = ranks_of_test(model)
    assert (ranks.raw.tolist(), ranks.filtered.tolist()) == ([[3, 3]], [[3, 2.5]])


@pytest.mark.parametrize("name", ["transe", "transrft"])
def test_one_score_that_is_not_finite_is_an_error(name):
    graph = graph_of(train=["a r b", "c r d"], test=["a r c"])
    model = untrained(graph, model=name)
    model.weights["entity"][3] = torch.nan  # only ever a negative
    with pytest.raises(InputError, match="not finite"):
        ranks_of_test(model)


def test_metrics_of_a_case_worked_by_hand():
    train = ["a r x", "b r x", "c r x", "a r y", "x s d"]
    graph = with_false_triples(
        graph_of(train=train, valid=["b r y"], test=["d r x", "c r z"]), np.random.default_rng(0)
    )
    metrics = evaluate(Scorer(untrained(graph, model="popularity")), [1]).metrics
    # Heads: d ties with x, y and z; c ties with b, behind a. Tails: x leads; z ties with four, behind y.
    assert metrics["filtered"]["mr"] == (2.5 + 2.5 + 1 + 4) / 4
    assert metrics["raw"]["mr"] == (5.5 + 2.5 + 1 + 5) / 4
    assert metrics["unlinked"]["mr"] == (2.5 + 4) / 2  # train links d and x
    assert metrics["filtered"]["hits_at_1"] == 0.25
    assert metrics["hits_at_10_by_category"] == {"head": {"N-1": 1}, "tail": {"N-1": 1}}
    assert metrics["test_facts"] == {"all": 2, "unseen": 1}


def test_a_sample_of_test_has_the_ranks_that_its_triples_have_in_the_whole(monkeypatch):
    model = Scorer(scrambled(model="transet"))
    whole = evaluate(model, [10])
    monkeypatch.setattr("transkg.models.kernels.product.KEPT_BYTES", 0)
    monkeypatch.setattr("transkg.evaluation.metrics.MOST_PAIRS", 100)
    monkeypatch.setattr("transkg.evaluation.metrics.SAMPLE", 20)
    for most, count in (("auto", 20), (7, 7)):
        some = evaluate(model, [10], most)
        np.testing.assert_array_equal(some.ranks, whole.ranks[:count])
        assert some.metrics["test_facts"]["sampled_from"] == len(whole.triples)
    assert evaluate(model, [10], "all").metrics == whole.metrics


@pytest.mark.parametrize("evidence", [False, True])
def test_every_run_has_an_mrr_on_the_same_quarter_of_valid(evidence):
    model = scrambled(model="transet", evidence=evidence)
    scorer = with_evidence(model) if evidence else Scorer(model)
    _, filtered = brute_force_ranks(scorer, last_quarter(model.graph))
    valid = evaluate(scorer, [10]).metrics["valid"]
    assert valid["quarter_mrr"] == pytest.approx(np.mean(1 / np.array(filtered)), abs=1e-4)
    assert (valid["mrr"] == valid["quarter_mrr"]) == evidence


def test_the_report_orders_runs_by_the_valid_triples_that_all_were_scored_on():
    runs = {
        "a": {"valid": {"mrr": 0.6, "quarter_mrr": 0.4}},
        "b": {"valid": {"mrr": 0.55, "quarter_mrr": 0.45}},
    }
    evidence = {"valid": {"mrr": 0.5, "quarter_mrr": 0.5}, "without_evidence": {}}
    assert best_first(runs) == ["a", "b"]
    assert best_first(runs | {"c": evidence}) == ["c", "b", "a"]


def test_categories_cut_at_one_and_a_half():
    train = ["a one b", "a fan b", "a fan c", "d fan e", "b sink a", "c sink a"]
    graph = graph_of(train=train + [f"{h} mesh {t}" for h in "ab" for t in "cd"])
    found = {r: CATEGORIES[c] for r, c in zip(graph.relations, categories(graph), strict=True)}
    assert found == {"one": "1-1", "fan": "1-N", "sink": "N-1", "mesh": "N-N"}


def test_thresholds_are_the_best_per_relation_with_a_global_one_for_the_rest():
    random = np.random.default_rng(0)
    relations, truth = random.integers(3, size=300), random.random(300) < 0.5
    distances = np.round(random.normal(relations - truth), 1)  # rounding makes ties
    limits = thresholds(relations, distances, truth, count=4)
    for relation, limit in enumerate(limits):
        cases = relations == relation if relation < 3 else relations >= 0
        best = max(
            np.mean((distances[cases] < cut) == truth[cases]) for cut in [*distances, np.inf]
        )
        assert np.mean((distances[cases] < limit) == truth[cases]) == best


def test_an_entity_that_train_lacks_is_ranked_and_counted():
    graph = graph_of(train=["a r b"], valid=["b r a"], test=["a r z"])
    scorer = Scorer(untrained(with_false_triples(graph, np.random.default_rng(0)), model="transe"))
    assert evaluate(scorer, [10]).metrics["test_facts"] == {"all": 1, "unseen": 1}


def test_ranking_512_queries_among_100_000_entities_never_holds_more_than_a_tile():
    graph = graph_of(train=[f"a{n} r b{n}" for n in range(50_000)])
    scorer, sizes = Scorer(untrained(graph, model="transe", dim=200)), []
    scorer.kernel.combined = lambda products: sizes.append(products.nbytes) or products
    rank(scorer, graph.train[:256], scorer.index)
    assert sum(sizes) == 4 * 512 * 100_000
    assert max(sizes) < 2**25
