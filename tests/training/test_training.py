"""Each fast step against a slow, obvious one: a loop over triples, dense autograd and torch.optim."""

import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.nn.functional import logsigmoid

import naive
from helpers import (
    VARIANTS,
    describe,
    graph_of,
    scrambled,
    towns,
    trained,
    untrained,
    with_neighbourhood,
)
from transkg.errors import InputError
from transkg.evaluation.metrics import evaluate
from transkg.evaluation.ranking import rank
from transkg.graph.graph import HEAD, TAIL
from transkg.graph.index import TripleIndex
from transkg.graph.types import slot_types
from transkg.scoring.scorer import Scorer
from transkg.settings.parts import names, part_class
from transkg.training.step import TrainStep
from transkg.training.validation import Validator

RECIPES = names("recipe")

MATRIX_MODELS = {"transr", "krear", "tkrl", "se", "sme_linear", "sme_bilinear", "lfm", "ntn"}
WITH_MATRICES = [values for values in VARIANTS if values["model"] in MATRIX_MODELS]


def prepared(**values):
    model = scrambled(**{"batch_size": 24, "shared_rows": "sum", "lr": 0.01} | values)
    in_loss = model.settings.neighbourhood == "loss"
    step = TrainStep(with_neighbourhood(model) if in_loss else Scorer(model))
    return model, step, list(step.loss.batches(step.sampler, 0))[-1]  # the last one is padded


def rows_of(model, h, r, t, side):
    h, r, t = torch.tensor([[h], [r], [t]])
    return model.rows("entity", h), model.relation_rows(r, side), model.rows("entity", t)


@cache
def omega_scorer():
    return with_neighbourhood(scrambled(model="transe"))


def f(model, h, r, t, side):
    distance = model.distance(*rows_of(model, h, r, t, side))[0]
    if model.settings.neighbourhood == "loss":
        scorer, triple = omega_scorer(), np.array([[h, r, t]])
        return distance * (scorer.scores(triple) / Scorer(scorer.model).scores(triple)).item()
    return distance


def slow_weights(model, triple, side, known):
    """Under softmax, for each entity that does not answer the query in train."""
    settings, (h, r, t), count = model.settings, triple, len(model.graph.entities)
    others = [e for e in range(count) if ((e, r, t) if side == HEAD else (h, r, e)) not in known]
    weight = settings.negative_weight or count / min(count, settings.negatives) / (
        count - len(others)
    )
    types = slot_types(model.graph, settings.slot_types)
    members = set(types.members[[types.slots[r, side]]].indices.tolist())
    if settings.sampler == "uniform" or not 1 < len(members) < count:
        return dict.fromkeys(others, weight)
    return {e: 2 * weight * (settings.rho if e in members else 1 - settings.rho) for e in others}


def slow_loss(model, batch):
    settings, known, total = model.settings, set(map(tuple, model.graph.train.tolist())), 0
    triples = torch.stack(batch[:3], -1).view(-1, 3).tolist()
    for number, (h, r, t) in enumerate(triples):

        def negatives(side, others, h=h, r=r, t=t):
            tried = [(e, r, t) if side == HEAD else (h, r, e) for e in others.tolist()]
            return [f(model, *triple, side) for triple in tried if triple not in known]

        if settings.recipe == "softmax":
            for side in (HEAD, TAIL) if batch[3].flatten()[number] else ():
                distances = torch.stack([f(model, h, r, t, side), *negatives(side, batch[4])])
                if settings.squared:
                    distances = distances**2
                elif getattr(model.kernel(), "power", 1) == 2:  # the root is smoothed at 0
                    distances = (distances**2 + 1e-5).sqrt()
                logits = -settings.temperature * distances
                weights = slow_weights(model, (h, r, t), side, known)
                counts = torch.tensor([1, *(weights[e] for e in batch[4].tolist() if e in weights)])
                total += -(logits + counts.log()).log_softmax(0)[0]
                total += settings.n3 * naive.n3(model, *rows_of(model, h, r, t, side))
            continue
        side = HEAD if batch[4].flatten()[number] else TAIL
        false = negatives(side, batch[3].view(len(triples), -1)[number])
        if not batch.usable.view(len(triples), -1)[number].any():  # padding too
            continue
        true, false = f(model, h, r, t, side), torch.stack(false)
        if settings.recipe == "margin":
            total += (settings.margin + true - false[0]).relu()
        else:
            shares = (-settings.temperature * false).softmax(0).detach()
            total += -logsigmoid(settings.margin - true) - shares @ logsigmoid(
                false - settings.margin
            )
    return total


def assert_step_is_right(values, way=lambda step: step.take):
    (model, step, batch), (twin, *_) = prepared(**values), prepared(**values)
    before = {name: table.clone() for name, table in model.weights.items()}
    way(step)(batch)

    tables = {name: table.requires_grad_() for name, table in twin.learnt.items()}
    loss = slow_loss(twin, batch)
    loss.backward()
    assert step.totals.sum().item() == pytest.approx(loss.item(), rel=1e-4)
    for name, table in tables.items():
        if twin.settings.optimiser == "sgd":
            table.grad *= step.optimiser.lr_scale(twin, name)
            torch.optim.SGD([table], lr=0.01).step()
        else:
            torch.optim.Adagrad(
                [table], 0.01 * step.optimiser.lr_scale(twin, name), initial_accumulator_value=1e-2
            ).step()
        torch.testing.assert_close(
            model.weights[name] - before[name], table - before[name], rtol=1e-2, atol=2e-6
        )
    assert not torch.equal(model.weights["entity"], before["entity"])


@pytest.mark.parametrize("values", VARIANTS, ids=describe)
@pytest.mark.parametrize("recipe", RECIPES)
def test_a_step_equals_the_slow_one_whether_fused_or_not(values, recipe, capsys):
    values = values | {"recipe": recipe} | ({} if recipe == "margin" else {"negatives": 3})
    assert_step_is_right(values)
    if part_class("recipe", recipe).can_fuse(untrained(towns(), **values)):
        fused = values | {"compile": "always"}
        assert_step_is_right(fused)
        if recipe == "margin":  # the step that a larger batch would take
            assert_step_is_right(fused, lambda step: step.on_triples_with_gradient)
        has_basis = values["model"] == "transet" and values.get("norm") == 1
        assert not capsys.readouterr().err or has_basis


@pytest.mark.parametrize("values", WITH_MATRICES, ids=describe)
@pytest.mark.parametrize("recipe", ["margin", "adversarial"])
def test_so_does_one_that_is_sorted_by_relation(values, recipe):
    def sorted_step(step):
        assert step.take.func == step.on_sorted_pairs
        return step.take

    negatives = 1 if recipe == "margin" else 3
    values = values | {"recipe": recipe, "negatives": negatives, "compile": "always"}
    assert_step_is_right(values, sorted_step)


@pytest.mark.parametrize("optimiser", ["sgd", "adagrad"])
def test_a_sorted_batch_without_a_gradient_changes_nothing(optimiser):
    values = {"model": "transr", "recipe": "margin", "optimiser": optimiser, "compile": "always"}
    model, step, batch = prepared(**values)
    before = {name: table.clone() for name, table in model.weights.items()}
    step.take(batch._replace(usable=torch.zeros_like(batch.usable)))
    torch.testing.assert_close(model.weights, before, rtol=0, atol=0)


@pytest.mark.parametrize(
    "values",
    [
        {"model": "transrft", "neighbourhood": "loss"},
        {"model": "transe", "recipe": "margin", "optimiser": "adagrad"},
        {"model": "transe", "recipe": "softmax", "negatives": 5, "squared": True},
        {"model": "transet", "negatives": 40, "negative_weight": 3},
        {"model": "transrft", "neighbourhood": "loss", "compile": "always"},
        {"model": "transr", "recipe": "margin", "compile": "always", "neighbourhood": "loss"},
        {"model": "complex", "negatives": 5, "compile": "always", "precision": "float32"},
        {"model": "transr", "recipe": "softmax", "compile": "always", "precision": "float32"},
    ],
    ids=describe,
)
@pytest.mark.slow
def test_so_does_a_compiled_or_unusual_one(values):
    assert_step_is_right(values)


@pytest.mark.parametrize("name", ["transet", "transrft"])
def test_so_does_the_unscreened_step_that_a_gpu_takes(name):
    assert_step_is_right({"model": name, "recipe": "margin"}, way=lambda step: step.on_whole_batch)


@pytest.mark.slow
@pytest.mark.parametrize("recipe", RECIPES)
def test_torch_compile_can_follow_the_whole_step_as_it_must_on_a_gpu(recipe):
    model, step, batch = prepared(model="transet_plus", recipe=recipe)
    compiled = torch.compile(step.gradients, fullgraph=True, dynamic=False, backend="eager")
    found, expected = (
        each(batch, model.gather(step.loss.row_ids(batch))) for each in (compiled, step.gradients)
    )
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)


def test_bfloat16_products_move_a_step_only_a_little():
    moves = {}
    for precision in ("float32", "bfloat16"):
        model, step, batch = prepared(model="transet_plus", precision=precision, optimiser="sgd")
        before = model.weights["entity"].clone()
        step.take(batch)
        moves[precision] = model.weights["entity"] - before
    assert 0 < (moves["bfloat16"] - moves["float32"]).norm() < 0.05 * moves["float32"].norm()


def test_without_a_compiler_the_same_code_runs_eagerly(capsys):
    with torch._inductor.config.patch(
        {"cpp.cxx": ("no-such-compiler",), "force_disable_caches": True}
    ):
        values = {"model": "transr", "recipe": "softmax", "dim": 7, "precision": "float32"}
        assert_step_is_right(values | {"compile": "always"})
    assert "without compiling" in capsys.readouterr().err


@pytest.mark.parametrize("dim", [5, 6])
@pytest.mark.parametrize("norm", [1, 2])
def test_transet_in_fourier_space_is_sgd_on_the_papers_vectors(dim, norm):
    model, step, batch = prepared(model="transet", dim=dim, norm=norm, type_rate=0.1)
    entities, shifts, types = vectors = [
        torch.tensor(v, requires_grad=True) for v in naive.transet_vectors(model)
    ]

    def distance(h, r, t):
        domain, range_ = types[model.weights["slots"][r]]
        ends = naive.correlate(entities[h], domain), naive.correlate(entities[t], range_)
        return (torch.stack(ends[0]) + shifts[r] - torch.stack(ends[1])).norm(norm)

    for h, r, t, other, at_head, usable in zip(
        *(column[:, 0].tolist() for column in batch[:6]), strict=True
    ):
        false = (other, r, t) if at_head else (h, r, other)
        if usable:
            (model.settings.margin + distance(h, r, t) - distance(*false)).relu().backward()
    step.take(batch)
    for found, before, rate in zip(
        naive.transet_vectors(model), vectors, (0.01, 0.01, 0.001), strict=True
    ):
        np.testing.assert_allclose(found, before.detach() - rate * before.grad, atol=1e-6)


def test_a_shared_rows_gradient_is_divided_by_its_expected_uses():
    moves = {}
    for rule in ("sum", "mean"):
        model, step, batch = prepared(model="transe", batch_size=200, shared_rows=rule)
        before = model.weights["shift"].clone()
        step.take(batch)
        moves[rule] = model.weights["shift"] - before
    uses = torch.from_numpy(np.bincount(towns().train[:, 1]) * 200 / len(towns().train)).float()
    torch.testing.assert_close(
        moves["mean"], moves["sum"] / uses.clamp(min=1)[:, None], atol=1e-6, rtol=1e-3
    )


def test_a_rare_relation_that_arrives_as_one_group_is_averaged_too():
    graph = graph_of(train=[f"a{n} {'rare' if n < 20 else 'usual'} b{n}" for n in range(9000)])
    step = TrainStep(Scorer(untrained(graph, model="transr", recipe="margin", batch_size=320)))
    assert step.optimiser.scales["shift"][0].item() == pytest.approx(1 / 20)


@pytest.mark.parametrize("recipe", ["margin", "adversarial"])
def test_where_every_negative_is_known_nothing_is_learnt(recipe):
    graph = graph_of(train=[f"{h} r {t}" for h in "abc" for t in "abc"], valid=[])
    scorer, history = trained(graph, model="transe", recipe=recipe, dim=6, epochs=5)
    assert [epoch.loss for epoch in history] == [0] * 5
    assert torch.equal(
        scorer.model.weights["shift"],
        untrained(graph, model="transe", recipe=recipe).weights["shift"],
    )


@pytest.mark.parametrize(
    "values",
    [{}, {"recipe": "margin"}, {"model": "transrft", "near": 0.5, "near_every": 2}],
    ids=describe,
)
def test_the_seed_decides_every_byte(values):
    first, again, other = (
        trained(**values, epochs=5, seed=seed)[0].model.weights for seed in (3, 3, 4)
    )
    assert all(torch.equal(first[name], again[name]) for name in first)
    assert not torch.equal(first["entity"], other["entity"])


def test_test_triples_inform_nothing():
    graph = towns()
    changed = replace(graph, splits=graph.splits | {"test": graph.splits["valid_false"]})
    (first, history), (second, same) = (
        trained(g, model="transrft", epochs=40, sampler="typed") for g in (graph, changed)
    )
    assert history == same
    assert first.head == second.head
    torch.testing.assert_close(first.model.weights, second.model.weights, rtol=0, atol=0)


@pytest.mark.parametrize("stop_on", ["mrr", "accuracy"])
def test_early_stopping_slows_down_then_keeps_the_best_epoch(stop_on):
    model, history = trained(stop_on=stop_on, check_every=2, patience=3, min_gain=0, epochs=500)
    checks = [epoch for epoch in history if epoch.valid is not None]
    best = max(checks, key=lambda epoch: epoch.valid)
    assert len(history) == best.epoch + 3 * 2 < 500
    assert history[-1].lr == best.lr / 4
    assert Validator(model.graph, model.model.settings).figures([model]) == [best.valid]
    if stop_on == "accuracy":
        assert evaluate(model, [10]).metrics["valid"]["accuracy"] == round(best.valid, 4)


def test_a_check_by_hits_counts_the_answers_in_the_first_ten():
    scorer, history = trained(stop_on="hits_at_10", epochs=3, check_every=3)
    graph, valid = scorer.graph, scorer.graph.splits["valid"]
    ranks = rank(scorer, valid, TripleIndex(graph, np.r_[graph.train, valid])).filtered
    assert 0 < history[-1].valid == np.mean(ranks <= 10) < 1


def test_a_run_ends_with_the_running_average_of_its_epochs():
    def vectors(**values):
        return trained(patience=0, **values)[0].model.weights["entity"]

    expected = vectors(epochs=1, averaging=0)
    for epoch, share in ((2, 4 / 5), (3, 0.7), (4, 0.7)):
        expected = expected.lerp(vectors(epochs=epoch, averaging=0), share)
    torch.testing.assert_close(vectors(epochs=4, averaging=0.3), expected)


def test_a_collapse_stops_the_run_and_names_the_penalty():
    with pytest.raises(InputError, match=r"complex collapsed.*lower `n3` \(50"):
        trained(model="complex", n3=50, epochs=60, patience=0)


@pytest.mark.parametrize("name", ["complex", "rotate", "transet_plus"])
def test_a_symmetric_relation_does_not_rank_the_querys_own_entity_first(name):
    pairs = [(n, n + 100) for n in range(100)]
    rows = [f"{a} spouse {b}" for a, b in pairs] + [f"{b} spouse {a}" for a, b in pairs[20:]]
    graph = graph_of(train=rows, valid=[], test=[f"{b} spouse {a}" for a, b in pairs[:20]])
    scorer, _ = trained(graph, model=name, dim=32, epochs=100, evidence=False)
    test = graph.splits["test"]
    assert np.mean(scorer.scores(test, TAIL) > scorer.scores(test[:, [0, 1, 0]], TAIL)) > 0.8


def test_patience_0_runs_every_epoch():
    assert len(trained(patience=0, check_every=1, epochs=30)[1]) == 30


def test_the_neighbourhood_weight_is_chosen_on_valid_unless_given():
    model, _ = trained(model="transrft", epochs=40)
    metrics = evaluate(model, [10]).metrics
    assert model.head.strength > 0
    assert metrics["filtered"]["mrr"] > metrics["without_neighbourhood"]["mrr"]
    assert trained(model="transrft", epochs=1, neighbour_weight=0.125)[0].head.strength == 0.125


@pytest.mark.parametrize("recipe", RECIPES)
def test_divergence_stops_the_run_and_names_the_epoch(recipe):
    with pytest.raises(InputError, match=r"diverged in epoch \d+; lower `lr`"):
        trained(recipe=recipe, lr=1e30, epochs=30)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's record of peak memory")
def test_the_memory_estimate_is_near_what_training_takes():
    program = """
import re
from helpers import graph_of, trained, untrained
from transkg.training.memory import needs
graph = graph_of(train=[f"a{n} r b{n}" for n in range(20_000)], valid=["a0 r b1"])
values = {"model": "transe", "recipe": "adversarial", "epochs": 2, "check_every": 1, "compile": "never"}
def peak():  # ru_maxrss would start at the peak of the process that ran the tests
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
trained(graph, **values)
before = peak()
scorer, _ = trained(graph, **values, dim=2000, batch_size=256)
print((peak() - before) / sum(needs(scorer.model).values()))
"""
    ratio = subprocess.check_output(
        [sys.executable, "-c", program], cwd=Path(naive.__file__).parent
    )
    assert 0.6 < float(ratio) < 2


@pytest.mark.parametrize(
    ("values", "lower"),
    [
        ({"model": "transr", "dim": 10**6}, "`dim`"),
        ({"recipe": "adversarial", "negatives": 10**9}, "`batch_size` or `negatives`"),
    ],
)
def test_a_run_that_cannot_fit_is_refused_with_the_setting_to_lower(values, lower):
    with pytest.raises(InputError, match=rf"would need about [\d,.]+ GiB.*lower {lower}"):
        trained(**values)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_asking_for_a_missing_gpu_is_an_error():
    with pytest.raises(InputError, match="finds 0 GPUs"):
        trained(device="cuda")
