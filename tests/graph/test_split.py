from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from helpers import graph_of, labelled, town_triples
from transkg.errors import InputError
from transkg.graph.graph import SPLITS
from transkg.graph.profile import profile
from transkg.graph.sample import dense_sample
from transkg.graph.split import hold_out, split
from transkg.settings.data import SampleSettings, SourceSettings, SplitSettings
from transkg.sources.builder import GraphBuilder
from transkg.sources.dataset import read_dataset
from transkg.sources.schema import SUBCLASS
from transkg.stages import layout
from transkg.stages import split as stage
from transkg.writing import write_json


def whole(triples):
    return graph_of(all=[" ".join(triple) for triple in triples])


def random_triples(seed, count=400, entities=150):
    ids = np.random.default_rng(seed).integers((entities, 30, entities), size=(count, 3))
    return [(f"e{h}", f"r{r}", f"e{t}") for h, r, t in ids]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("group_pairs", [False, True])
def test_a_split_is_a_partition_that_leaves_nothing_out_of_train(seed, group_pairs):
    triples = random_triples(seed)
    triples += [(t, "back", h) for h, _, t in triples[:100]] + triples[:20]
    graph = split(
        whole(triples), SplitSettings(seed=seed, valid=0.1, test=0.2, group_pairs=group_pairs)
    )
    train, valid, test = (labelled(graph, name) for name in SPLITS)
    assert sorted(train + valid + test) == sorted(set(triples))
    assert {x for triple in valid + test for x in triple} <= {x for triple in train for x in triple}
    pairs = [{frozenset((h, t)) for h, _, t in part} for part in (train, valid, test)]
    assert bool(pairs[0] & pairs[2] or pairs[1] & pairs[2] or pairs[0] & pairs[1]) != group_pairs


def test_the_seed_decides_the_split_and_row_order_does_not():
    triples = town_triples()
    first, reordered, reseeded = (
        labelled(split(whole(rows), SplitSettings(seed=seed)), "test")
        for rows, seed in ((triples, 0), (triples[::-1], 0), (triples, 1))
    )
    assert first == reordered != reseeded


def test_the_shares_are_those_asked_for_where_the_graph_is_dense(capsys):
    graph = split(whole(random_triples(0, count=20_000)), SplitSettings(valid=0.05, test=0.2))
    shares = [len(graph.splits[name]) / len(graph.known) for name in ("valid", "test")]
    assert shares == pytest.approx([0.05, 0.2], abs=0.01)
    assert not capsys.readouterr().err


def real_graph(name, request, folder):
    if name == "geo":
        return read_dataset(name, None, folder)[0]
    place = request.getfixturevalue("real_data") / name
    if name == "db100k":
        return read_dataset(name, SourceSettings(triples=[f"{place}/triples.nt.bz2"]), folder)[0]
    builder = GraphBuilder()
    builder.add_triples("all", *pd.read_csv(place / "edges.tsv", sep="\t").to_numpy().T)
    return builder.build()


@pytest.mark.parametrize("name", ["geo", "db100k", "drugmechdb"])
def test_two_percent_more_triples_leave_the_split_almost_as_it_was(name, request, tmp_path):
    graph, builder = real_graph(name, request, tmp_path), GraphBuilder()
    triples = np.random.default_rng(0).permutation(graph.splits["all"])
    builder.add_triples(
        "all", *graph.labels(triples[: round(len(triples) / 1.02)])
    )  # with other ids
    old, new = (split(each, SplitSettings()) for each in (builder.build(), graph))
    old_test, new_test = (set(labelled(each, "test")) for each in (old, new))
    assert len(old_test & new_test) >= 0.97 * len(old_test)
    assert len(new_test & set(labelled(old, "train"))) < 0.02 * len(new_test)


def with_lookalikes():
    """`parent` and `child` are inverses, `near` is symmetric, `band` and `group` are twins."""
    pairs = [[(h, t) for h, _, t in random_triples(seed)] for seed in range(3)]
    return whole(
        [row for h, t in pairs[0] for row in ((h, "parent", t), (t, "child", h))]
        + [row for h, t in pairs[1] for row in ((h, "near", t), (t, "near", h))]
        + [row for h, t in pairs[2] for row in ((h, "band", t), (h, "group", t))]
        + [(h, "knows", t) for h, t in pairs[0][:200]]
    )


def test_by_default_only_symmetric_inverse_and_twin_relations_are_grouped():
    graph = split(with_lookalikes(), SplitSettings())
    plain = graph.relations.index("knows")
    grouped = replace(graph, splits={k: v[v[:, 1] != plain] for k, v in graph.splits.items()})
    assert not grouped.linked(np.r_[grouped.splits["valid"], grouped.splits["test"]]).any()
    test = graph.splits["test"]
    assert graph.linked(test[test[:, 1] == plain]).mean() > 0.5


@pytest.mark.parametrize(
    ("group_pairs", "ready", "expected"),
    [
        ("auto", False, "band child group near parent"),
        (True, False, "band child group knows near parent"),
        (False, False, ""),
        ("auto", True, ""),
    ],
)
def test_the_stage_says_what_it_grouped(
    group_pairs, ready, expected, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    graph = with_lookalikes()
    if ready:
        graph = hold_out(graph, {"valid": 0.1, "test": 0.1}, group_pairs=False)
    graph.save(layout.extract_folder("g"))
    write_json(layout.extract_folder("g") / "notes.json", {})
    settings = {"sample": None, "split": {"group_pairs": group_pairs}}
    write_json(layout.settings_file("g", "split"), settings)
    stage.run("g")
    report = layout.read_json(layout.metrics_file("g", "data"))
    assert report["grouped_relations"] == expected.split()
    printed = "band, child, group, near, parent." in capsys.readouterr().err
    assert printed == (group_pairs == "auto" and not ready)


def test_a_false_triple_takes_an_end_from_the_same_relation_in_the_same_split():
    triples = random_triples(0, count=6000)
    graph = split(whole(triples), SplitSettings())
    for name in ("valid", "test"):
        true, false = labelled(graph, name), labelled(graph, f"{name}_false")
        heads, tails = {triple[:2] for triple in true}, {triple[1:] for triple in true}
        assert not set(false) & set(triples)
        for (h, r, t), original in zip(false, true, strict=True):
            assert (h, r) == original[:2] or (r, t) == original[1:]
            assert ((h, r) in heads, (r, t) in tails, h != t) == (True, True, True)


@pytest.mark.parametrize(
    ("test", "allowed"),
    [
        (["a r x", "b s y"], {"b r x", "a r y", "a s y", "b s x"}),  # ends of other relations
        (["a r x"], {"b r x", "y r x", "a r b", "a r y"}),  # any entity, but no self-loop
    ],
)
def test_other_entities_serve_where_the_relation_offers_none(test, allowed):
    for seed in range(10):
        graph = graph_of(train=["a r x", "b s y"], valid=test, test=test)
        false = labelled(split(graph, SplitSettings(seed=seed)), "test_false")
        assert len(false) == len(test)
        assert set(map(" ".join, false)) <= allowed


def test_a_graph_from_which_nothing_can_leave_is_refused():
    with pytest.raises(InputError, match=r"too sparse.*only 0 can leave"):
        split(whole([(f"a{n}", "r", f"b{n}") for n in range(10)]), SplitSettings())


def test_a_sparse_graph_is_split_with_a_notice(capsys):
    graph = split(whole(random_triples(0, count=200, entities=400)), SplitSettings())
    assert f"hold {1 - len(graph.train) / 200:.1%} of the triples" in capsys.readouterr().err


@pytest.mark.parametrize(("valid", "test"), [(1e-9, 1e-9), (1e-9, 0.999), (0.999, 1e-9)])
def test_valid_and_test_are_never_empty(valid, test):
    graph = split(whole(random_triples(0)), SplitSettings(valid=valid, test=test))
    assert min(len(graph.splits[name]) for name in SPLITS) == 1
    assert not graph.unseen(graph.known).any()


def test_the_data_report_counts_held_out_triples_that_train_has():
    graph = graph_of(train=["a r b", "b r c"], valid=["a r b", "b r c", "c r a"], test=["a r b"])
    report = profile(graph, labelled=set())
    assert (report["valid_in_train"], report["test_in_train"]) == (2, 1)


def test_a_sample_is_the_dense_part_at_the_size_asked_for():
    core = random_triples(0, count=2000, entities=100)
    fringe = [(f"leaf{n}", "rare", f"e{n % 100}") for n in range(5000)]
    builder = GraphBuilder()
    builder.add_triples("all", *zip(*core + fringe, strict=True))
    builder.add_types(["e7", "leaf0"], ["Core", "Leaf"])
    builder.add_signatures(["r9", "rare"], ["Core", "Leaf"], ["", ""])
    sample = dense_sample(builder.build(), SampleSettings(entities=100, triples=500))
    assert (len(sample.entities), len(sample.splits["all"])) == (100, 500)
    assert set(labelled(sample)) <= set(core)
    assert [(sample.entities[e], sample.types[t]) for e, t in sample.entity_types] == [
        ("e7", "Core")
    ]
    assert sample.types[sample.slots[sample.relations.index("r9"), 0]] == "Core"


def test_a_sample_larger_than_the_graph_is_the_graph():
    graph = whole(town_triples())
    assert labelled(dense_sample(graph, SampleSettings())) == labelled(graph)


def test_the_data_report_finds_leaks_lookalikes_and_clashes():
    pairs = [(f"p{n}", f"b{n}") for n in range(6)]
    train = [(p, r, b) for p, b in pairs for r in ("band", "artist")] + [
        (b, "member", p) for p, b in pairs[1:]
    ]
    builder = GraphBuilder()
    builder.add_triples("train", *zip(*train, train[0], strict=True))
    builder.add_triples("valid", ["p0"], ["likes"], ["p1"])
    builder.add_triples("test", *zip(("b0", "member", "p0"), ("p2", "likes", "new"), strict=True))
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
    assert report["type_clashes"]["worst"] == [{"relation": "artist", "name": "artist", "facts": 2}]
    assert report["type_coverage"]["facts_with_both"] == 0.3
    assert [each["relations"] for each in report["twins"]["largest"]] == [["artist", "band"]]
    assert [each["relations"] for each in report["inverses"]["largest"]] == [
        ["artist", "member"],
        ["band", "member"],
    ]
