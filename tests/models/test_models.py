"""One suite for every registered model."""

import numpy as np
import pytest
import torch

import naive
from helpers import (
    LEARNERS,
    VARIANTS,
    describe,
    graph_of,
    scrambled,
    towns,
    trained,
    untrained,
)
from transkg.evaluation.metrics import evaluate
from transkg.graph.graph import ANSWER, HEAD, TAIL
from transkg.graph.types import slot_chains
from transkg.models.kernels.lengths import MANY_MATRICES, SquareLengths
from transkg.models.kernels.pairwise import ROUNDING, PairwiseKernel
from transkg.models.lfm import into_l1_ball
from transkg.scoring.scorer import Scorer
from transkg.settings.parts import names, part_class, part_settings
from transkg.settings.resolve import run_settings
from transkg.store.folder import read_run, write_run
from transkg.training.fit import fit

variants = pytest.mark.parametrize("values", VARIANTS, ids=describe)
sides = pytest.mark.parametrize("side", [HEAD, TAIL])


def some_triples(model):
    return model.ids(np.r_[model.graph.splits["test"][::4], model.graph.splits["test_false"][::8]])


@variants
@sides
def test_distance_is_the_papers_formula(values, side):
    model = scrambled(**values)
    triples = some_triples(model)
    expected = [naive.distance(model, *triple, side) for triple in triples.tolist()]
    np.testing.assert_allclose(model.distances(triples, side), expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("values", [*VARIANTS, {"model": "popularity"}], ids=describe)
@sides
@pytest.mark.parametrize("fast", [True, False])
def test_a_kernel_is_within_its_error_of_the_distances(values, side, fast):
    model, among = scrambled(**values), range(3, len(towns().entities))
    triples = some_triples(model)
    grid = triples[:, None].repeat(1, len(among), 1)
    grid[:, :, ANSWER[side]] = torch.tensor(among)
    has_only_a_formula = values["model"] not in ("popularity", "krear")
    kernel = PairwiseKernel(model) if has_only_a_formula and not fast else model.kernel()
    estimates = kernel.scan(len(triples))(triples, side)(among)
    expected = model.distances(grid.view(-1, 3), side).view(len(triples), -1) ** estimates.power
    allowed = 0 if estimates.error is None else estimates.error[:, None]
    assert ((estimates.values - expected).abs() <= allowed).all()
    assert (allowed <= 1e-4 * expected.abs().max()).all()  # so the bound itself says something


@pytest.mark.parametrize("name", ["transr", "tkrl", "sme_bilinear"])
def test_matrices_score_many_triples_as_they_do_few_and_within_inference_mode(name):
    model = scrambled(model=name)
    triples = some_triples(model)
    with torch.inference_mode():
        model.kernel().scan(1)(triples[:1], TAIL)(range(3))
        many = model.distances(triples.repeat(200, 1), TAIL)
    np.testing.assert_allclose(
        many, model.distances(triples, TAIL).repeat(200), rtol=1e-5, atol=1e-6
    )


@pytest.mark.parametrize("count", [3, MANY_MATRICES])
@pytest.mark.parametrize("dim", [1, 7, 100])
def test_square_lengths_are_those_of_the_projections(count, dim):
    random = torch.Generator().manual_seed(0)
    matrices = torch.rand(count, dim + 2, dim, generator=random)  # of one sign, so errors add up
    vectors = torch.rand(600, dim, generator=random)
    table, sizes = SquareLengths(matrices.split(2), count)(vectors)
    expected = (matrices.double() @ vectors.double().T).square().sum(1)
    assert ((table - expected).abs() <= ROUNDING * sizes[:, None]).all()
    np.testing.assert_allclose(table, expected, rtol=1e-5)


@pytest.mark.parametrize("kind", ["model", "recipe", "feature"])
def test_the_outline_of_each_file_has_the_settings_of_its_class(kind):
    for name in names(kind):
        outline, real = part_settings(kind, name), part_class(kind, name).Settings
        assert outline is not real or "Settings" not in vars(part_class(kind, name))
        for part in ("defaults", "by_recipe", "by_scale", "recipes", "learns"):
            assert getattr(outline, part) == getattr(real, part)
        assert outline().model_dump() == real().model_dump()


@pytest.mark.parametrize("name", LEARNERS)
def test_defaults_beat_counting_and_survive_saving(name, tmp_path):
    baseline = evaluate(Scorer(untrained(model="popularity")), [10]).metrics["filtered"]["mrr"]
    settings = run_settings({"model": name, "dim": 16, "epochs": 60, "device": "cpu"})
    run = fit(towns(), settings)
    metrics = evaluate(run.scorer, [10]).metrics
    # Unstructured cannot tell relations apart, so it only has to be far from chance.
    assert metrics["filtered"]["mrr"] > (0.1 if name == "unstructured" else 1.3 * baseline)

    write_run(tmp_path, run)
    assert evaluate(read_run(tmp_path, torch.device("cpu")).scorer, [10]).metrics == metrics


@pytest.mark.parametrize("name", LEARNERS)
def test_defaults_do_not_diverge_on_hubs(name):
    rows = [f"e{n} r{n % 3} hub{n % 2}" for n in range(4000)] + [
        f"hub0 s e{n}" for n in range(2000)
    ]
    values = {"model": name, "dim": 16, "epochs": 3, "batch_size": 300, "device": "cpu"}
    _, history = trained(graph_of(train=rows, valid=[]), **values)
    assert history[-1].loss < 1.1 * history[0].loss


@pytest.mark.parametrize("margin", [0.125, 0.5, 1, 4])
def test_sme_bilinear_bears_its_high_rates_at_any_margin(margin):
    values = {"model": "sme_bilinear", "recipe": "margin", "margin": margin, "device": "cpu"}
    _, history = trained(**values, dim=50, epochs=20)
    assert history[-1].loss < history[0].loss


@pytest.mark.parametrize("name", ["transet", "tkrl"])
def test_a_graph_without_types_trains(name):
    graph = graph_of(train=["a r b", "b r c", "c s a"], valid=[])
    _, history = trained(graph, model=name, recipe="margin", dim=4, epochs=30)
    assert np.mean([e.loss for e in history[-10:]]) < np.mean([e.loss for e in history[:3]])


@pytest.mark.parametrize("dim", [5, 6])
def test_transet_exports_in_the_papers_basis_and_starts_from_the_identity_kernel(dim):
    model = untrained(model="transet", dim=dim)
    entities, _, types = naive.transet_vectors(model)
    np.testing.assert_allclose(model.exported(model.weights["entity"]), entities, atol=1e-6)
    np.testing.assert_allclose(types, np.eye(1, dim).repeat(len(types), 0), atol=1e-6)


def test_relations_that_share_a_type_share_its_vector():
    model = untrained(model="transet", reverse=False)
    slots = dict(zip(model.graph.relations, model.weights["slots"].tolist(), strict=True))
    assert slots["worksFor"] == slots["employs"][::-1]
    assert slots["worksFor"][0] == slots["livesIn"][0] != slots["livesIn"][1]


def test_tkrl_chains_climb_the_hierarchy():
    graph = towns()
    chains = slot_chains(graph, 3)[graph.relations.index("livesIn")]
    assert [[graph.types[t] for t in chain if t >= 0] for chain in chains] == [
        ["Person", "Agent", "Being"],
        ["Town"],
    ]


def test_inferred_slot_types_reach_tkrls_matrices():
    knows = towns().relations.index("knows")
    declared, inferred = (
        untrained(model="tkrl", slot_types=x).weights["chains"] for x in ("declared", "inferred")
    )
    lives_in = towns().relations.index("livesIn")
    assert declared[knows, HEAD].tolist() != declared[lives_in, HEAD].tolist()
    assert inferred[knows, HEAD].tolist() == inferred[lives_in, HEAD].tolist()


def test_krear_takes_relations_with_few_values_for_attributes():
    model = untrained(model="krear", attribute_values=5)
    assert [
        r for r, a in zip(model.graph.relations, model.weights["attribute"], strict=True) if a
    ] == ["sex", "speaks"]


def test_lfm_projection_zeroes_small_weights_and_leaves_the_inside_alone():
    projected = into_l1_ball(torch.tensor([[3.0, -2.0, 0.5], [0.5, -0.5, 0.0]]), radius=2)
    assert projected.tolist() == [[1.5, -0.5, 0.0], [0.5, -0.5, 0.0]]


def test_popularity_counts_the_slot_in_train_only():
    model = untrained(
        graph_of(train=["a r c", "b r c", "a r b", "a s c"], test=["c r b"]), model="popularity"
    )
    triple = torch.tensor([[1, 0, 2]])  # b r c
    assert (model.distances(triple, HEAD).item(), model.distances(triple, TAIL).item()) == (-1, -2)
