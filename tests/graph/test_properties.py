"""What holds for any small graph."""

import numpy as np
import torch
from hypothesis import assume, given
from hypothesis import strategies as st

import transkg
from helpers import CPU, VARIANTS, labelled, scrambled, with_evidence
from naive import brute_force_ranks
from transkg.evaluation.ranking import rank
from transkg.graph.graph import SPLITS, TAIL
from transkg.graph.paths import Questions
from transkg.graph.profile import profile
from transkg.graph.split import TooSparse, split
from transkg.models.adjustments.neighbourhood import mine
from transkg.models.index import FactIndex
from transkg.api.trained import TrainedModel
from transkg.settings.resolve import in_use
from transkg.settings.data import SplitSettings
from transkg.sources.builder import GraphBuilder


def triples(entities, least=1):
    entity = st.integers(0, entities - 1).map("e{}".format)
    return st.lists(st.tuples(entity, st.sampled_from("rst"), entity), min_size=least, max_size=60)


def ready(entities):
    return st.fixed_dictionaries(dict.fromkeys(SPLITS, triples(entities)))


def built(**parts):
    builder = GraphBuilder()
    for name, rows in parts.items():
        builder.add_triples(name, *zip(*rows, strict=True))
    return builder.build()


models = st.sampled_from([*VARIANTS, {"model": "popularity"}])


@given(
    st.sampled_from([3, 12, 150]).flatmap(ready), models, st.booleans(), st.booleans(), st.data()
)
def test_ranks_equal_brute_force(parts, values, ties, evidence, data):
    model = scrambled(built(**parts), **values)
    if ties and model.weights:
        model.weights["entity"][::2] = model.weights["entity"][0].clone()
    adjustment, asked = with_evidence(model) if evidence else None, model.triples("test")[:8]
    tile = data.draw(st.tuples(st.integers(1, 9), st.integers(2, 200)))
    known = FactIndex(model.graph, model.graph.known, CPU)
    (ranks,) = rank(model, asked, known, [adjustment], tile)
    # Equal rows need not round alike in batches of two sizes, so a tie may fall either way.
    best, worst = (brute_force_ranks(model, asked, adjustment, slack) for slack in (-1e-5, 1e-5))
    assert np.all((np.array(best) <= ranks) & (ranks <= np.array(worst)))


@given(ready(12), st.data())
def test_a_walk_towards_goals_finds_all_that_a_full_one_finds_there(parts, data):
    evidence = with_evidence(scrambled(built(**parts), model="transe"))
    queries, origins = evidence.links.distinct_queries(evidence.model.graph.known, TAIL)
    goals = np.unique(origins + data.draw(st.integers(0, evidence.links.entities - 1)))
    full = np.stack(evidence.links.reach(queries, evidence.routes))
    directed = evidence.links.reach(Questions(*queries[:2], goals), evidence.routes)
    np.testing.assert_array_equal(directed, full[:, np.isin(full[0], goals)])


@given(
    triples(9, least=20),
    st.floats(0.01, 0.3),
    st.integers(0, 9),
    st.sampled_from([False, True, "auto"]),
)
def test_a_split_is_a_partition(rows, share, seed, group_pairs):
    try:
        graph = split(
            built(all=rows), SplitSettings(valid=share, seed=seed, group_pairs=group_pairs)
        )
    except TooSparse:
        assume(False)
    assert sorted(triple for name in SPLITS for triple in labelled(graph, name)) == sorted(
        set(rows)
    )
    assert not graph.unseen(graph.known).any()
    assert not {*labelled(graph, "valid_false"), *labelled(graph, "test_false")} & set(rows)
    assert all(len(graph.splits[name]) for name in SPLITS)
    assert not (group_pairs is True and graph.linked(graph.splits["test"]).any())


@given(ready(9), models, st.lists(st.text(min_size=1), min_size=9, max_size=9, unique=True))
def test_saving_and_loading_change_nothing(tmp_path_factory, parts, values, labels):
    named = {f"e{n}": label for n, label in enumerate(labels)}
    graph = built(**{k: [(named[h], r, named[t]) for h, r, t in v] for k, v in parts.items()})
    model, folder = scrambled(graph, **values), tmp_path_factory.mktemp("model")
    model.weights |= with_evidence(model).tables() | mine(graph) | {"strength": torch.ones(())}
    TrainedModel(model, in_use(model.settings), []).save(folder)
    loaded = transkg.load(folder).model
    assert all(labelled(loaded.graph, name) == labelled(graph, name) for name in SPLITS)
    torch.testing.assert_close(loaded.weights, model.weights, rtol=0, atol=0)
    assert torch.equal(*(each.distances(each.triples("test"), TAIL) for each in (model, loaded)))


@given(ready(9), st.randoms())
def test_row_order_and_renaming_change_no_count(parts, dice):
    def counts(parts):
        graph = built(**parts)
        model, known = scrambled(graph, model="popularity"), FactIndex(graph, graph.known, CPU)
        found = profile(graph, set())
        found |= {key: found[key]["count"] for key in ("twins", "inverses")}
        return found, sorted(np.hstack(rank(model, model.triples("test"), known)[0]).tolist())

    names = [f"e{n}" for n in range(9)] + list("rst")
    renamed = dict(zip(names, dice.sample(names, len(names)), strict=True))
    changed = {
        name: [tuple(map(renamed.get, row)) for row in dice.sample(rows, len(rows))]
        for name, rows in parts.items()
    }
    assert counts(changed) == counts(parts)
