"""The re-ranker's features, against plain loops over sets."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from helpers import graph_of, scrambled, towns, untrained
from naive import edges_of
from transkg.graph.graph import ANSWER, HEAD, TAIL
from transkg.graph.lists import bounded_lists
from transkg.graph.words import tf_idf
from transkg.scoring.traits import DOUBT
from transkg.settings.parts import part_class

GRAPH, EDGES = towns(), edges_of(towns())
RELATIONS = len(GRAPH.relations)


def inverse(relation):
    return (relation + RELATIONS) % (2 * RELATIONS)


def assert_values(name, expected, model=None):
    """`expected` takes an anchor, a directed relation and a candidate."""
    model = model or scrambled(model="transe")
    feature = part_class("feature", name)(model, {})
    triples = np.r_[GRAPH.splits["test"][::3], GRAPH.splits["test_false"][::5]]
    for side in (HEAD, TAIL):
        queries, candidates = model.index.queries(triples, side), triples[:, ANSWER[side]]
        found = np.transpose(feature.values(model.index, queries, candidates.astype(np.int64)))
        wanted = list(
            map(expected, *(each.tolist() for each in (*queries, candidates)), strict=True)
        )
        assert np.ptp(wanted, axis=0).any()
        np.testing.assert_allclose(found, wanted, atol=1e-5)


def statistics(holders, entity, group):
    """Over the rules "whoever has this trait of the entity is in the group"."""
    own = [each - {entity} for each in holders.values() if entity in each and len(each) > 1]
    confidences = np.array([len(each & group) / (len(each) + DOUBT) for each in own])
    shares = [len(each & group) / max(1, len(group)) for each in own]
    second, best = sorted([0, 0, *confidences])[-2:]
    total = confidences.sum()
    return [
        best,
        total / max(1, len(own)),
        second,
        total,
        confidences @ confidences,
        confidences @ shares,
    ]


def test_constants():
    def expected(anchor, relation, candidate):
        answers, anchors = EDGES[anchor, relation], EDGES[candidate, inverse(relation)]
        return statistics(EDGES, candidate, answers) + statistics(EDGES, anchor, anchors)

    assert_values("constants", expected)


def test_slots():
    fillers = defaultdict(set)
    for (_, relation), answers in list(EDGES.items()):
        fillers[relation] |= answers

    def expected(anchor, relation, candidate):
        return [
            *statistics(fillers, candidate, fillers[relation])[:2],
            *statistics(fillers, candidate, EDGES[anchor, relation])[:2],
            *statistics(fillers, anchor, EDGES[candidate, inverse(relation)])[:2],
        ]

    assert_values("slots", expected)


def test_types_include_the_supertypes():
    feature = part_class("feature", "types")(untrained(model="transe"), {})
    starts, items, _ = feature.traits.lists
    person = GRAPH.entities.index("person0-0")
    own = {GRAPH.types[each] for each in items[starts[person] : starts[person + 1]]}
    assert own == {"Person", "Agent", "Being"}


def test_counts():
    def expected(anchor, relation, candidate):
        degree = sum(len(EDGES[anchor, each]) for each in range(2 * RELATIONS))
        opposite = len(EDGES[anchor, inverse(relation)]), len(EDGES[candidate, relation])
        return [len(EDGES[anchor, relation]), degree, *opposite]

    assert_values("counts", expected)


def test_links():
    def near(entity):
        return set().union(*(EDGES[entity, each] for each in range(2 * RELATIONS)))

    def expected(anchor, _, candidate):
        def walks(end):
            return sum(1 / len(near(each)) for each in near(anchor) & near(end))

        links = sum(candidate in EDGES[anchor, each] for each in range(2 * RELATIONS))
        three = sum(walks(each) / len(near(each)) for each in near(candidate) - {anchor})
        return [links, len(near(anchor) & near(candidate)), walks(candidate), three]

    assert_values("links", expected)


def test_similar():
    model = scrambled(model="transe")
    vectors = model.weights["entity"].numpy()
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    lists = model.index.answer_lists

    def against(entity, anchor, relation):
        if not EDGES[anchor, relation]:
            return [0, 0]
        row = model.index.adjacency.keys.searchsorted(relation * len(vectors) + anchor)
        sample = lists.items[lists.starts[row] : lists.starts[row + 1]]
        assert set(sample) == EDGES[anchor, relation]
        cosines = vectors[sample[:24]] @ vectors[entity]
        return [cosines.max(), cosines.mean()]

    def expected(anchor, relation, candidate):
        groups = against(candidate, anchor, relation), against(anchor, candidate, inverse(relation))
        return [vectors[anchor] @ vectors[candidate], *groups[0], *groups[1]]

    assert_values("similar", expected, model)


@pytest.mark.parametrize("name", ["constants", "slots", "types", "links", "similar"])
def test_a_stated_triple_has_about_the_values_that_it_would_have_if_it_were_not_stated(name):
    model, feature = scrambled(model="transe"), part_class("feature", name)

    def values(model, triple):
        queries = model.index.queries(triple, TAIL)
        return np.ravel(feature(model, {}).values(model.index, queries, triple[:, 2].astype(int)))

    for row in range(0, len(GRAPH.train), 40):
        without = model.but(graph=replace(GRAPH, splits={"train": np.delete(GRAPH.train, row, 0)}))
        found, wanted = (values(each, GRAPH.train[[row]]) for each in (model, without))
        np.testing.assert_allclose(found, wanted, rtol=0.15, atol=0.02)  # degrees differ by one


def test_mentions_are_cosines_of_tf_idf_vectors():
    names = ["red fox", "Fox_den", "red wine", "oak"]
    descriptions = ["a red hunter", "", "kept in oak", "a tree"]
    texts = [f"{a} {b}".replace("_", " ") for a, b in zip(names, descriptions, strict=True)]
    counts = CountVectorizer().fit_transform(texts).toarray()
    vectors = np.log1p(counts) * np.log1p(4 / (counts > 0).sum(0))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    found, others = tf_idf(names, descriptions).texts, ~np.eye(4, dtype=bool)
    np.testing.assert_allclose(
        (found @ found.T).toarray()[others], (vectors @ vectors.T)[others], 1e-5
    )

    model = untrained(graph_of(train=["red_fox r fox_den", "oak r red_wine"]), model="transe")
    fox, feature = (
        model.graph.entities.index("red_fox"),
        part_class("feature", "mentions")(model, {}),
    )
    queries = model.index.queries(np.tile([fox, 0, 0], (4, 1)), TAIL)
    shared = feature.values(model.index, queries, np.arange(4))[0] > 0
    assert np.array(model.graph.entities)[shared].tolist() == ["fox_den", "red_wine"]


def test_a_long_list_is_cut_to_a_fair_sample_that_like_lists_share():
    owners, items = np.repeat([0, 2], 10_000), np.r_[:10_000, 9_999:-1:-1]
    starts, kept, sizes = bounded_lists(np.r_[owners, 0], np.r_[items, 7], 3, 100)
    assert (starts.tolist(), sizes.tolist()) == ([0, 100, 100, 200], [10_000, 0, 10_000])
    np.testing.assert_array_equal(kept[:100], kept[100:])
    assert kept.mean() == pytest.approx(5000, abs=500)
