"""Walks and mined rules, against plain loops over sets of triples."""

from functools import cache

import numpy as np
import pytest

from helpers import graph_of, towns
from naive import edges_of, path_ends
from transkg.graph.index import Queries, TripleIndex
from transkg.rules.mining import mine_rules
from transkg.rules.walk import RuleTrie, count_paths

INDEX = TripleIndex(towns(), towns().train)


@cache
def rules():
    return mine_rules(towns(), INDEX, 3)


@pytest.mark.parametrize(("breadth", "at_once"), [(500, 2**17), (6, 5)])
def test_a_walk_finds_every_path_that_is_narrow_enough(monkeypatch, breadth, at_once):
    table, edges = rules().relations, edges_of(towns())
    monkeypatch.setattr("transkg.rules.walk.BREADTH", breadth)
    monkeypatch.setattr("transkg.rules.walk.AT_ONCE", at_once)
    queries = sorted(edges)[::37]
    found = count_paths(INDEX, RuleTrie.of(table), Queries(*np.array(queries).T))
    expected = [
        (number * INDEX.entities + end, row)
        for number, (anchor, relation) in enumerate(queries)
        for row in np.flatnonzero(table[:, 0] == relation)
        for end in path_ends(edges, anchor, table[row])
    ]
    assert len(expected) > 100
    np.testing.assert_array_equal(np.c_[found[:2]].repeat(found[2], axis=0), sorted(expected))


def test_confidence_is_the_share_of_reached_entities_that_are_answers():
    edges = edges_of(towns())
    queries = list(edges)
    for rule, confidence in list(zip(*rules(), strict=True))[::11]:
        verdicts = [
            end in edges[anchor, relation]
            for anchor, relation in queries
            if relation == rule[0]
            for end in set(path_ends(edges, anchor, rule))
        ]
        assert confidence == pytest.approx(sum(verdicts) / (len(verdicts) + 3))


def test_the_rules_that_made_the_graph_are_found_and_no_triple_supports_itself():
    names = [*towns().relations, *(f"~{name}" for name in towns().relations)]
    found = {
        " ".join(names[relation] for relation in rule if relation >= 0): confidence
        for rule, confidence in zip(*rules(), strict=True)
    }
    for rule in ("livesIn worksFor seat", "~livesIn ~seat ~worksFor", "worksFor ~employs"):
        assert found[rule] > 0.7
    assert not {"livesIn livesIn", "sex sex knows ~knows"} & found.keys()


def test_a_hub_gives_a_bounded_number_of_paths():
    graph = graph_of(train=[f"e{n} in hub" for n in range(20_000)])
    siblings = RuleTrie.of(np.array([[0, 0, 1], [1, 1, -1]]))
    queries = Queries(np.arange(20_001), (np.arange(20_001) == 20_000) * 1)
    pairs, reaching, _ = count_paths(TripleIndex(graph, graph.train), siblings, queries)
    assert (len(pairs), set(reaching)) == (20_000, {1})  # and not 20,000²
