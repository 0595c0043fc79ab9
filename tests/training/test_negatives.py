from dataclasses import replace

import numpy as np
import pytest
import torch

from helpers import (
    graph_of,
    towns,
    trained,
    untrained,
)
from transkg.graph.graph import HEAD, TAIL
from transkg.graph.types import slot_types
from transkg.scoring.scorer import Scorer
from transkg.sources.builder import GraphBuilder
from transkg.sources.schema import SUBCLASS
from transkg.training.batches import BatchSampler
from transkg.training.negatives import NegativeSampler
from transkg.training.rng import Rng
from transkg.training.shared_negatives import TypeWeights
from transkg.training.step import TrainStep

DRAWS = 200_000


def frequencies(relation, side, graph=None, head=0, **values):
    """How often each entity is drawn for one slot."""
    model = untrained(graph, **{"model": "transet", "recipe": "margin"} | values)
    sampler = NegativeSampler(model, model.settings, Rng(0, model.device))
    sampler.start_epoch(model.settings.near_every)
    triples = (
        torch.tensor([head, model.graph.relations.index(relation), 1]).repeat(DRAWS, 1).unbind(1)
    )
    drawn = sampler.replacements(*triples, torch.full((DRAWS,), side == HEAD), (DRAWS,))
    return np.bincount(drawn, minlength=len(model.graph.entities)) / DRAWS, model


def named(prefix):
    return np.array([entity.startswith(prefix) for entity in towns().entities])


def assert_drawn_as(found, expected):
    assert (np.abs(found - expected) <= 5 * np.sqrt(expected / DRAWS)).all()


@pytest.mark.parametrize("rho", [0, 0.3, 1])
@pytest.mark.parametrize(
    ("relation", "side", "kind"), [("livesIn", TAIL, "town"), ("employs", HEAD, "firm")]
)
def test_rho_is_the_share_of_members_and_each_side_is_uniform(rho, relation, side, kind):
    members = named(kind)
    expected = np.where(members, rho / members.sum(), (1 - rho) / (~members).sum())
    assert_drawn_as(frequencies(relation, side, rho=rho)[0], expected)


def test_all_entities_stand_in_for_a_minority_of_non_members():
    members = named("person")
    assert_drawn_as(
        frequencies("livesIn", HEAD)[0], 0.3 * members / members.sum() + 0.7 / len(members)
    )


def test_owl_thing_and_the_uniform_sampler_draw_from_all():
    everyone = np.full(len(towns().entities), 1 / len(towns().entities))
    assert_drawn_as(frequencies("knows", TAIL, rho=0.9)[0], everyone)
    assert_drawn_as(frequencies("livesIn", TAIL, sampler="uniform")[0], everyone)


def test_a_lone_member_is_not_drawn_over_and_over():
    builder = GraphBuilder()
    builder.add_triples("train", list("abcd"), ["r"] * 4, ["x"] * 4)
    builder.add_signatures(["r"], [""], ["Lone"])
    assert_drawn_as(frequencies("r", TAIL, builder.build(), rho=1)[0], np.full(5, 0.2))


def test_tkrl_weighs_a_member_as_k_plus_one_others():
    weights = 1 + 10 * named("town")
    assert_drawn_as(frequencies("livesIn", TAIL, model="tkrl")[0], weights / weights.sum())


@pytest.mark.parametrize(("sampler", "chance"), [("bernoulli", 4 / (4 + 1)), ("uniform", 0.5)])
def test_bernoulli_replaces_the_head_by_tph_over_tph_plus_hpt(sampler, chance):
    model = untrained(
        graph_of(train=[f"a r {t}" for t in "bcde"]),
        model="transe",
        recipe="margin",
        sampler=sampler,
    )
    at_head = NegativeSampler(model, model.settings, Rng(0, model.device)).sides(
        torch.zeros(DRAWS, dtype=torch.long)
    )
    assert at_head.float().mean() == pytest.approx(chance, abs=0.005)


@pytest.mark.parametrize(("near", "count"), [(1, 1), (0.25, 5)])
def test_a_share_of_replacements_is_near_the_replaced_entity(near, count):
    found, model = frequencies("knows", HEAD, head=7, model="transrft", near=near, near_count=count)
    vectors = model.weights["entity"]
    expected = np.full(len(vectors), (1 - near) / len(vectors))
    expected[(vectors - vectors[7]).norm(dim=1).argsort()[1 : count + 1]] += near / count
    assert_drawn_as(found, expected)


def test_members_are_instances_of_subclasses_and_fillers_in_train_only():
    builder = GraphBuilder()
    builder.add_triples("train", ["filler", "stated"], ["r", "s"], ["x", "other"])
    builder.add_triples("test", ["late"], ["r"], ["x"])
    builder.add_signatures(["r"], ["Agent"], [""])
    builder.add_types(["stated", "other"], ["Singer", "Place"])
    builder.schema.add("Singer", SUBCLASS, "Person")
    builder.schema.add("Person", SUBCLASS, "Agent")
    graph = builder.build()
    types = slot_types(graph)
    assert [graph.entities[e] for e in types.members[[types.slots[0, HEAD]]].indices] == [
        "filler",
        "stated",
    ]


def test_an_untyped_slot_can_take_the_smallest_class_that_covers_it_or_one_of_its_own():
    slots = dict(
        zip(towns().relations, slot_types(towns(), "inferred").slots.tolist(), strict=True)
    )
    person = slots["livesIn"][HEAD]
    assert slots["knows"] == [person, person]
    assert sum(slots["speaks"][TAIL] in pair for pair in slots.values()) == 1


def test_only_on_a_graph_without_types_are_a_slots_fillers_its_type():
    graph = graph_of(train=["a r x", "b r x", "b r y", "x s c"])
    types = slot_types(graph, "auto")
    assert [graph.entities[e] for e in types.members[[types.slots[0, TAIL]]].indices] == ["x", "y"]
    np.testing.assert_array_equal(*(slot_types(towns(), x).slots for x in ("auto", "declared")))


@pytest.mark.parametrize("recipe", ["margin", "adversarial", "softmax"])
@pytest.mark.parametrize("name", ["transet", "transet_plus"])
def test_rho_acts_under_every_recipe_on_a_graph_without_types(name, recipe):
    graph = replace(towns(), slots=0 * towns().slots)
    values = {"model": name, "recipe": recipe, "epochs": 1, "evidence": False}
    low, high = (trained(graph, **values, rho=rho)[0].model.weights for rho in (0.3, 0.5))
    assert not torch.equal(low["entity"], high["entity"])


@pytest.mark.parametrize("rho", [0, 0.3, 1])
def test_under_softmax_rho_weighs_the_members_against_the_others(rho):
    relation, everyone = towns().relations.index("livesIn"), np.arange(len(towns().entities))
    table, rows = TypeWeights(slot_types(towns()), rho)(np.array([relation]), everyone)
    np.testing.assert_allclose(table[rows[TAIL]], 2 * np.where(named("town"), rho, 1 - rho))


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("batch_size", [1, 100, 10_000])
def test_an_epoch_holds_each_triple_once(grouped, batch_size):
    triples = torch.from_numpy(towns().train).long()
    epoch = BatchSampler(triples, batch_size, grouped, Rng(0, torch.device("cpu"))).shuffled()
    assert sorted(torch.stack(epoch[:3], -1)[epoch.real].tolist()) == sorted(triples.tolist())
    assert not grouped or (epoch.relations == epoch.relations[..., :1]).all()


@pytest.mark.parametrize("name", ["transe", "transr"])
def test_an_epoch_uses_each_triple_once_and_every_negative_that_train_lacks(name):
    model = untrained(towns(), model=name, recipe="adversarial", negatives=30, batch_size=100)
    step, used = TrainStep(Scorer(model)), []
    for batch in step.loss.batches(step.sampler, 0):
        real = batch.usable.any(-1)
        heads, relations, tails, others, at_head, usable = (each[real] for each in batch[:6])
        used += torch.cat([heads, relations, tails], 1).tolist()
        parts = others.where(at_head, heads), relations, tails.where(at_head, others)
        negatives = torch.stack(torch.broadcast_tensors(*parts), -1).view(-1, 3).numpy()
        assert (model.index.contains(negatives) != usable.flatten().numpy()).all()
    assert sorted(used) == sorted(towns().train.tolist())


def test_the_only_negative_that_counts_is_the_one_that_is_no_triple_of_train():
    graph = graph_of(train=["a r b", "a r c"])
    step, used = TrainStep(Scorer(untrained(graph, model="transe", recipe="margin"))), set()
    for batch in (batch for epoch in range(30) for batch in step.loss.batches(step.sampler, epoch)):
        used |= set(batch.replacements[batch.usable & ~batch.at_head].tolist())
    assert used == {graph.entities.index("a")}
