from collections import Counter

import numpy as np
import pytest

from helpers import graph_of, labelled, town_facts
from transkg.errors import InputError
from transkg.graph.graph import SPLITS
from transkg.graph.profile import profile
from transkg.graph.sample import dense_sample
from transkg.graph.split import split
from transkg.settings.data import SampleSettings, SplitSettings
from transkg.sources.builder import GraphBuilder
from transkg.sources.schema import SUBCLASS


def whole(facts):
    return graph_of(all=[" ".join(fact) for fact in facts])


def random_facts(seed, count=400, entities=150):
    ids = np.random.default_rng(seed).integers((entities, 30, entities), size=(count, 3))
    return [(f"e{h}", f"r{r}", f"e{t}") for h, r, t in ids]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("group_pairs", [False, True])
def test_a_split_is_a_partition_that_leaves_nothing_out_of_train(seed, group_pairs):
    facts = random_facts(seed)
    facts += [(t, "back", h) for h, _, t in facts[:100]] + facts[:20]
    graph = split(
        whole(facts), SplitSettings(seed=seed, valid=0.1, test=0.2, group_pairs=group_pairs)
    )
    train, valid, test = (labelled(graph, name) for name in SPLITS)
    assert sorted(train + valid + test) == sorted(set(facts))
    assert {x for fact in valid + test for x in fact} <= {x for fact in train for x in fact}
    assert len(valid) == pytest.approx(0.1 * len(set(facts)), abs=3 if group_pairs else 0.5)
    assert len(test) == pytest.approx(0.2 * len(set(facts)), abs=3 if group_pairs else 0.5)
    pairs = [{frozenset((h, t)) for h, _, t in part} for part in (train, valid, test)]
    assert bool(pairs[0] & pairs[2] or pairs[1] & pairs[2] or pairs[0] & pairs[1]) != group_pairs


def test_the_seed_decides_the_split_and_row_order_does_not():
    facts = town_facts()
    first, reordered, reseeded = (
        labelled(split(whole(rows), SplitSettings(seed=seed)), "test")
        for rows, seed in ((facts, 0), (facts[::-1], 0), (facts, 1))
    )
    assert first == reordered != reseeded


def test_false_facts_are_unknown_and_made_of_the_slots_own_fillers():
    graph = split(whole(town_facts()), SplitSettings())
    train = labelled(graph, "train")
    heads, tails = {(h, r) for h, r, _ in train}, {(r, t) for _, r, t in train}
    for name in ("valid", "test"):
        true, false = labelled(graph, name), labelled(graph, f"{name}_false")
        assert Counter(r for _, r, _ in false) == Counter(r for _, r, _ in true)
        assert not set(false) & set(town_facts())
        kept_heads, kept_tails = {fact[:2] for fact in true}, {fact[1:] for fact in true}
        assert all(
            ((h, r) in kept_heads and (r, t) in tails) or ((r, t) in kept_tails and (h, r) in heads)
            for h, r, t in false
        )


def test_any_entity_serves_where_the_slots_allow_no_false_fact():
    graph = split(
        graph_of(train=["a r x", "b s x"], valid=["a r x"], test=["a r x"]), SplitSettings()
    )
    assert len(graph.parts["test_false"]) == 1


def test_a_sparse_graph_is_told_what_is_possible():
    with pytest.raises(InputError, match=r"too sparse.*only 0 can leave.*split\.valid"):
        split(whole([(f"a{n}", "r", f"b{n}") for n in range(10)]), SplitSettings())

    graph = whole(random_facts(0, count=200, entities=400))
    with pytest.raises(InputError, match="add up to") as refusal:
        split(graph, SplitSettings(valid=0.3, test=0.3))
    possible = float(str(refusal.value).split("add up to ")[1].split()[0])
    assert len(split(graph, SplitSettings(valid=possible / 2, test=possible / 2)).parts["test"])


def test_a_sample_is_the_dense_part_at_the_size_asked_for():
    core = random_facts(0, count=2000, entities=100)
    fringe = [(f"leaf{n}", "rare", f"e{n % 100}") for n in range(5000)]
    builder = GraphBuilder()
    builder.add_facts("all", *zip(*core + fringe, strict=True))
    builder.add_types(["e7", "leaf0"], ["Core", "Leaf"])
    builder.add_signatures(["r9", "rare"], ["Core", "Leaf"], ["", ""])
    sample = dense_sample(builder.build(), SampleSettings(entities=100, triples=500))
    assert (len(sample.entities), len(sample.parts["all"])) == (100, 500)
    assert set(labelled(sample)) <= set(core)
    assert [(sample.entities[e], sample.types[t]) for e, t in sample.entity_types] == [
        ("e7", "Core")
    ]
    assert sample.types[sample.slots[sample.relations.index("r9"), 0]] == "Core"


def test_a_sample_larger_than_the_graph_is_the_graph():
    graph = whole(town_facts())
    assert labelled(dense_sample(graph, SampleSettings())) == labelled(graph)


def test_the_data_report_finds_leaks_lookalikes_and_clashes():
    pairs = [(f"p{n}", f"b{n}") for n in range(6)]
    train = [(p, r, b) for p, b in pairs for r in ("band", "artist")] + [
        (b, "member", p) for p, b in pairs[1:]
    ]
    builder = GraphBuilder()
    builder.add_facts("train", *zip(*train, train[0], strict=True))
    builder.add_facts("valid", ["p0"], ["likes"], ["p1"])
    builder.add_facts("test", *zip(("b0", "member", "p0"), ("p2", "likes", "new"), strict=True))
    builder.add_signatures(["band", "artist"], ["Person", ""], ["Band", "Person"])
    builder.add_types(["p0", "p1", "b0", "b1"], ["Singer", "Agent", "Band", "Band"])
    for child, parent in [("Singer", "Person"), ("Person", "Agent"), ("Band", "Agent")]:
        builder.schema.add(child, SUBCLASS, parent)
    report = profile(split(builder.build(), SplitSettings()), labelled=set())

    counts = {
        "triples": 20,
        "train": 18,
        "repeated_in_train": 1,
        "test_unseen": 1,
        "linked_share": 0.5,
    }
    assert {key: report[key] for key in counts} == counts
    # A Band is no Person; a mere Agent may well be one.
    assert report["type_clashes"]["worst"] == [{"relation": "artist", "facts": 2}]
    assert report["type_coverage"]["facts_with_both"] == 0.3
    assert [each["relations"] for each in report["twins"]["largest"]] == [["artist", "band"]]
    assert [each["relations"] for each in report["inverses"]["largest"]] == [
        ["artist", "member"],
        ["band", "member"],
    ]
