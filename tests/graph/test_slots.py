"""What counting says of a query's room for another answer, and of a triple's mirror."""

import numpy as np
import pytest

from helpers import graph_of
from transkg.graph.graph import TAIL
from transkg.graph.index import TripleIndex
from transkg.graph.mirrors import Mirrors
from transkg.graph.slots import SlotStatistics
from transkg.rules.necessary import NecessaryRules

PEOPLE = range(100)
GRAPH = graph_of(
    train=[
        *(f"p{n} bornIn c{n % 5}" for n in PEOPLE),
        *(f"c{n} partOf land{n}" for n in range(5)),
        *(f"p{n} citizenOf land{n % 5}" for n in PEOPLE[1:]),  # p0 lacks it
        *(f"p{n} parent p{(n + k) % 100}" for n in PEOPLE for k in (1, 2) if (n, k) != (7, 2)),
        *(f"p{n} spouse p{n ^ 1}" for n in PEOPLE[1:]),
    ]
)
INDEX = TripleIndex(GRAPH, GRAPH.train)


def ids(*rows):
    kinds = GRAPH.entities, GRAPH.relations, GRAPH.entities
    return np.array([list(map(list.index, kinds, row.split(), strict=True)) for row in rows])


def room(*rows):
    triples = ids(*rows)
    return SlotStatistics(GRAPH, INDEX).room(INDEX.queries(triples, TAIL), INDEX.contains(triples))


def test_a_query_plainly_lacks_an_answer_if_its_likes_have_one_more():
    found = room("p0 citizenOf land0", "p7 parent p50", "p8 parent p50", "c0 citizenOf land0")
    assert (found.plainly_lacking > 10).tolist() == [True, True, False, False]
    assert found.is_full.tolist() == [False, False, True, False]


def test_a_stated_triple_does_not_fill_its_own_query():
    found = room("p1 citizenOf land1", "p1 citizenOf land2")
    assert (found.answers.tolist(), found.is_full.tolist()) == ([0, 1], [False, True])


def test_some_queries_has_every_answered_one_and_others_at_the_stated_rate(monkeypatch):
    monkeypatch.setattr("transkg.graph.slots.UNANSWERED", 4)
    slots, asked = SlotStatistics(GRAPH, INDEX), np.array([GRAPH.relations.index("partOf")])
    answered = INDEX.answer_counts(slots.some_queries(asked)) > 0
    assert answered.sum() == 5
    assert (~answered).sum() == pytest.approx(slots.coverage(asked)[0] * INDEX.entities, abs=5)


def test_a_mirror_is_implied_and_a_triple_is_no_link_of_its_own():
    mirrors, triples = Mirrors(GRAPH, INDEX), ids("p0 spouse p1", "p2 spouse p3", "p0 bornIn c0")
    linked = mirrors.linked(triples, INDEX.contains(triples))
    assert (linked.mirrored.tolist(), linked.links[2]) == ([True, True, False], 0)
    implied = mirrors.implied(10)
    np.testing.assert_array_equal(implied[~INDEX.contains(implied)], triples[:1])


def test_a_necessary_rule_is_broken_only_where_it_applies():
    rule = list(map(GRAPH.relations.index, ["citizenOf", "bornIn", "partOf"]))
    triples = ids("p0 citizenOf land0", "p0 citizenOf land1", "c0 citizenOf land1")
    rules, odds = NecessaryRules(INDEX, np.array([rule])).broken(
        INDEX.queries(triples, TAIL), triples[:, 2]
    )
    assert (rules.tolist(), odds.tolist()) == ([-1, 0, -1], [0, 99 / 2, 0])
