"""What holds for any small graph."""

import numpy as np
import torch
from hypothesis import assume, given
from hypothesis import strategies as st

import transkg
from helpers import (
    VARIANTS,
    labelled,
    scrambled,
    with_evidence,
    with_random_reranker,
)
from naive import brute_force_ranks
from transkg.api.trained import TrainedModel
from transkg.evaluation.ranking import rank, rank_each
from transkg.graph.graph import SPLITS, TAIL
from transkg.graph.negatives import with_false_triples
from transkg.graph.profile import profile
from transkg.graph.split import TooSparse, split
from transkg.rules.walk import count_paths
from transkg.scoring.context import Context
from transkg.scoring.scorer import Scorer
from transkg.settings.data import SplitSettings
from transkg.sources.builder import GraphBuilder
from transkg.store.run import Run
from transkg.training.fit_calibrator import with_calibrator


def triples(entities, least=1):
    entity = st.integers(0, entities - 1).map("e{}".format)
    return st.lists(st.tuples(entity, st.sampled_from("rst"), entity), min_size=least, max_size=60)


def ready(entities):
    return st.fixed_dictionaries(dict.fromkeys(SPLITS, triples(entities)))


def built(**splits):
    builder = GraphBuilder()
    for name, rows in splits.items():
        builder.add_triples(name, *zip(*rows, strict=True))
    return builder.build()


models = st.sampled_from([*VARIANTS, {"model": "popularity"}])


@given(
    st.sampled_from([3, 12, 150]).flatmap(ready), models, st.booleans(), st.booleans(), st.data()
)
def test_ranks_equal_brute_force(splits, values, ties, evidence, data):
    model = scrambled(built(**splits), **values)
    if ties and model.weights:
        model.weights["entity"][::2] = model.weights["entity"][0].clone()
    scorer, asked = (
        with_evidence(model) if evidence else Scorer(model),
        model.graph.splits["test"][:8],
    )
    if evidence and (size := data.draw(st.sampled_from([0, 1, 5, 200]))):
        scorer = with_random_reranker(scorer, size)
    tile = data.draw(st.tuples(st.integers(1, 9), st.integers(2, 200)))
    (ranks,) = rank_each([scorer], asked, scorer.known, tile)
    # Equal rows need not round alike in batches of two sizes, so a tie may fall either way.
    best, worst = (brute_force_ranks(scorer, asked, slack) for slack in (-1e-5, 1e-5))
    assert np.all((np.array(best) <= ranks) & (ranks <= np.array(worst)))


@given(ready(12), st.data())
def test_a_walk_towards_goals_finds_all_that_a_full_one_finds_there(splits, data):
    scorer = with_evidence(scrambled(built(**splits), model="transe"))
    index, trie = scorer.index, scorer.features[2].trie
    queries, numbers = index.distinct(index.queries(scorer.graph.known, TAIL))
    goals = np.unique(numbers * index.entities + data.draw(st.integers(0, index.entities - 1)))
    full, directed = (
        np.stack(count_paths(index, trie, queries)),
        count_paths(index, trie, queries, goals),
    )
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
def test_saving_and_loading_change_nothing(tmp_path_factory, splits, values, labels):
    named = {f"e{n}": label for n, label in enumerate(labels)}
    graph = built(**{k: [(named[h], r, named[t]) for h, r, t in v] for k, v in splits.items()})
    graph = with_false_triples(graph, np.random.default_rng(0))
    model, folder = scrambled(graph, **values, evidence=True), tmp_path_factory.mktemp("model")
    scorer = with_calibrator(with_random_reranker(with_evidence(model), model.settings.shortlist))
    TrainedModel(Run(scorer, model.settings.in_use(), [], {})).save(folder)
    loaded = transkg.load(folder).scorer
    assert all(labelled(loaded.graph, name) == labelled(graph, name) for name in SPLITS)
    torch.testing.assert_close(loaded.model.weights, model.weights, rtol=0, atol=0)
    np.testing.assert_array_equal(
        *(Context(each).judge(graph.splits["test"]) for each in (scorer, loaded))
    )


@given(ready(9), st.randoms())
def test_row_order_and_renaming_change_no_count(splits, random):
    def counts(splits):
        graph = built(**splits)
        scorer = Scorer(scrambled(graph, model="popularity"))
        found = profile(graph, set())
        found |= {key: found[key]["count"] for key in ("twins", "inverses")}
        return found, sorted(np.hstack(rank(scorer, graph.splits["test"], scorer.known)).tolist())

    names = [f"e{n}" for n in range(9)] + list("rst")
    renamed = dict(zip(names, random.sample(names, len(names)), strict=True))
    changed = {
        name: [tuple(map(renamed.get, row)) for row in random.sample(rows, len(rows))]
        for name, rows in splits.items()
    }
    assert counts(changed) == counts(splits)
