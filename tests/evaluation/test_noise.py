"""On a graph with nothing to learn, every figure must be near chance."""

import numpy as np
import pytest

from helpers import graph_of
from transkg.evaluation.metrics import evaluate
from transkg.graph.split import split
from transkg.settings.data import SplitSettings
from transkg.settings.resolve import run_settings
from transkg.training.fit import fit

ENTITIES = 500


def permutations(random):
    return [f"{h} r{r} {t}" for r in range(8) for h, t in enumerate(random.permutation(ENTITIES))]


def inverses(random):
    pairs = random.integers(ENTITIES, size=(3000, 2))
    return [row for h, t in pairs for row in (f"{h} parentOf {t}", f"{t} childOf {h}")]


def many_relations(random):
    """With a few valid triples each, thresholds can fit their noise."""
    ids = random.integers((ENTITIES, 150, ENTITIES), size=(4000, 3))
    return [f"{h} r{r} {t}" for h, r, t in ids]


def measured(noise, evidence, **options):
    graph = split(graph_of(all=noise(np.random.default_rng(0))), SplitSettings(**options))
    values = {"model": "transet_plus", "dim": 8, "epochs": 3, "device": "cpu", "evidence": evidence}
    return evaluate(fit(graph, run_settings(values)).scorer, [1, 3, 10]).metrics


@pytest.mark.parametrize("evidence", [False, True])
@pytest.mark.parametrize("noise", [permutations, inverses, many_relations])
def test_every_figure_is_near_chance(noise, evidence):
    metrics = measured(noise, evidence)
    # A permutation does leave one thing to learn: the answer is among the fifth of the entities
    # that lack the slot in train. Chance is then a blind guess among those.
    ranks = np.arange(1, 1 + (ENTITIES // 5 if noise is permutations and evidence else ENTITIES))
    chance = {"mrr": np.mean(1 / ranks)} | {f"hits_at_{k}": k / len(ranks) for k in (1, 3, 10)}

    def near(value, figure):
        return value < 1.5 * chance[figure] + 0.015

    for group in ("filtered", "raw", "unlinked", *["without_evidence"] * evidence):
        figures = metrics.pop(group)
        assert figures.pop("mr") > 0.8 * ranks.mean()
        assert all(near(value, figure) for figure, value in figures.items()), (group, figures)
    for side in metrics.pop("hits_at_10_by_category").values():
        assert all(near(value, "hits_at_10") for value in side.values())
    valid = metrics.pop("valid")
    # With evidence, a quarter of valid is measured, so its figure varies twice as much.
    assert valid.pop("accuracy") == pytest.approx(0.5, abs=0.1 if evidence else 0.05)
    assert [*metrics.pop("classification").values()] == pytest.approx([0.5, 0.5], abs=0.05)
    assert all(near(value, "mrr") for value in valid.values())
    assert max(metrics.pop("calibration").values()) < 0.03
    assert metrics.pop("shortlist", {"recall": 0})["recall"] < 1.5 * 128 / len(ranks)
    assert list(metrics) == ["test_facts"]  # so a new figure must be checked here too


def test_without_grouping_inverses_give_the_answers_away():
    assert measured(inverses, evidence=True, group_pairs=False)["filtered"]["mrr"] > 0.7
