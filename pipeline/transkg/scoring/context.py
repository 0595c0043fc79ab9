"""A triple's one probability: that it is true, given every other triple that counts as stated."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit

from transkg.graph.graph import HEAD, TAIL
from transkg.graph.index import Queries, TripleIndex
from transkg.graph.mirrors import Mirrors
from transkg.graph.slots import Room, SlotStatistics
from transkg.graph.types import DeclaredTypes
from transkg.rules.mining import Rules, mine_rules
from transkg.rules.necessary import NecessaryRules
from transkg.scoring.batch_scorer import finite
from transkg.scoring.calibrator import Inputs
from transkg.scoring.feature import Feature
from transkg.scoring.features.paths import Paths
from transkg.scoring.scorer import Scorer

AT_ONCE = 2**15  # triples whose inputs are held together


class Judgement(NamedTuple):
    """Each is (n,)."""

    logits: np.ndarray  # of the probability
    held_out_logits: np.ndarray  # that it would be held out, if the context were train
    distances: np.ndarray  # the model's, as the mean of the two sides; 0 if it only counts

    @property
    def probabilities(self) -> np.ndarray:
        return expit(self.logits)


class Context:
    """A scorer, with the triples that count as stated: the (n, 3) `stated`, or else train.

    A stated triple is judged as if it were held out. No triple's probability depends on what else
    is asked, and none needs a search.
    """

    def __init__(self, scorer: Scorer, stated: np.ndarray | None = None) -> None:
        graph, self.trained = scorer.graph, scorer
        self.hides = stated is None and len(graph.known) > len(graph.train)  # valid and test
        if stated is not None and not np.array_equal(stated, graph.train):
            scorer = scorer.on(replace(graph, splits={"train": stated}))
        assert scorer.calibrator
        self.scorer, self.graph, self.calibrator = scorer, scorer.graph, scorer.calibrator

    def without(self, triples: np.ndarray) -> Context:
        stated = self.graph.train
        return Context(self.trained, stated[~self.graph.within(stated, triples)])

    @property
    def features(self) -> list[Feature]:
        """Those that the calibrator reads."""
        return [each for each in self.scorer.features if not each.counts_itself]

    @property
    def index(self) -> TripleIndex:
        return self.scorer.index

    @cached_property
    def slots(self) -> SlotStatistics:
        return SlotStatistics(self.graph, self.index)

    @cached_property
    def mirrors(self) -> Mirrors:
        return Mirrors(self.graph, self.index)

    @cached_property
    def declared(self) -> DeclaredTypes:
        return DeclaredTypes(self.graph)

    @cached_property
    def false(self) -> TripleIndex:
        """The triples that are labelled false. With valid and test hidden, their labels are too."""
        graph = self.trained.graph
        return TripleIndex(graph, graph.labelled_false[: 0 if self.hides else None])

    @cached_property
    def rules(self) -> Rules:
        """The scorer's path rules. If it has none, those that it would have."""
        return self._own_rules or mine_rules(self.graph, self.index, None)

    @property
    def _own_rules(self) -> Rules | None:
        return next((each.rules for each in self.features if isinstance(each, Paths)), None)

    @cached_property
    def necessary(self) -> NecessaryRules:
        """Among the scorer's own path rules for the functional sides."""
        rules = own.relations if (own := self._own_rules) else np.zeros((0, 3), int)
        asked = self.functional_relations(np.arange(self.index.relations))
        return NecessaryRules(self.index, rules[np.isin(rules[:, 0], asked)])

    def sides(self, triples: np.ndarray) -> np.ndarray:
        """(n,): the side on which each triple's relation has the fewer answers."""
        return self.calibrator.sides[self.calibrator.rows(triples)]

    def judge(self, triples: np.ndarray) -> Judgement:
        # Features count once for all the triples of a query that come together.
        order, found = self.graph.keys(triples).argsort(), np.zeros((3, len(triples)))
        first, *others = np.array_split(order, len(order) // AT_ONCE + 1)

        def work(rows: np.ndarray) -> None:
            distances = self._model_distances(some := triples[rows])
            inputs, found[2, rows] = self.inputs(some, distances=distances), distances.mean(0)
            found[:2, rows] = logits = self.calibrator.held_out_logits(some, inputs)
            if not self.hides and self.calibrator.held_out:
                found[0, rows] = self.calibrator.true_logits(some, logits, inputs.lacking)

        if len(first):
            work(first)  # alone, since it builds the tables that the others share
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            list(pool.map(work, others))
        return Judgement(*found)

    def verdicts(self, triples: np.ndarray, judgement: Judgement) -> np.ndarray:
        limits = self.calibrator.thresholds[self.calibrator.rows(triples)]
        return judgement.held_out_logits > limits

    def inputs(
        self, triples: np.ndarray, capped: bool = False, distances: np.ndarray | None = None
    ) -> Inputs:
        """The columns are part of the stored format, since the weights have no names."""
        index, triples = self.index, triples.astype(np.int64)
        stated, relations = index.contains(triples), triples[:, 1]
        rooms = [self.slots.room(index.queries(triples, side), stated) for side in (HEAD, TAIL)]
        linked, distances = (
            self.mirrors.linked(triples, stated),
            self.distances(triples, capped, distances),
        )
        size, counts = self.mirrors.sizes[relations] + 1, index.anchor_counts.reshape(2, -1) + 1
        anchors = counts[::-1, relations]  # (2, n): of the queries for each side
        clashes = self.declared.clashes(triples).T
        degrees = index.degrees[triples[:, ::2]].T - stated
        rest = np.stack([size / anchors, distances, degrees, clashes], 1)
        by_side = np.concatenate([[self._as_in_train(each) for each in rooms], rest], 1)
        # The functional side comes first, so that relations can share what the network learns.
        sides = self.sides(triples)
        by_side = np.concatenate(np.where(sides == HEAD, by_side, by_side[::-1]))
        loops = triples[:, 0] == triples[:, 2]
        queries, candidates = self.queries(triples)
        _, broken = self.necessary.broken(queries, candidates)
        columns = [*by_side, *linked, size, loops, broken]
        columns += [x for each in self.features for x in each.values(index, queries, candidates)]
        density = size / anchors.prod(0) * max(0.01, self.calibrator.held_out)
        prior = np.log(density * (1 + linked.best_odds) / (1 + broken)) - 2 * distances.mean(0)
        lacking = np.max([linked.best_odds, *(each.plainly_lacking for each in rooms)], axis=0)
        return Inputs(np.array(columns, np.float32).T, prior.astype(np.float32), lacking)

    def _as_in_train(self, room: Room) -> list[np.ndarray]:
        """Train has gaps, so the network never saw a query that was surer than this to lack an answer."""
        most = 1 - max(0.03, float(self.calibrator.held_out))
        shares = (each.clip(max=most) for each in (room.best_share, room.mean_share, room.further))
        return [room.answers, *shares, room.lacking.clip(max=most / (1 - most))]

    def distances(
        self, triples: np.ndarray, capped: bool = False, own: np.ndarray | None = None
    ) -> np.ndarray:
        """(2, n): the model's `own`, as `Calibrator.standardised` gives them. Zero if it only counts."""
        own = self._model_distances(triples) if own is None else own
        model, trained = self.scorer.model, self.trained.index.contains(triples)
        found = np.zeros_like(own)
        for side in (HEAD, TAIL)[: 1 + model.sided] if model.learnt else ():
            found[side:] = self.calibrator.standardised(triples, side, own[side], trained, capped)
        return found

    def _model_distances(self, triples: np.ndarray) -> np.ndarray:
        model, found = self.scorer.model, np.zeros((2, len(triples)), np.float32)
        for side in (HEAD, TAIL)[: 1 + model.sided] if model.learnt else ():
            found[side:] = finite(model.distances(model.ids(triples), side)).cpu().numpy()
        return found

    def queries(self, triples: np.ndarray) -> tuple[Queries, np.ndarray]:
        """Each triple as a query for its relation's functional side, and an answer."""
        sides = self.sides(triples)
        answers = np.where(sides == HEAD, triples[:, 0], triples[:, 2]).astype(np.int64)
        return self.index.queries(triples, sides), answers

    def functional_relations(self, relations: np.ndarray) -> np.ndarray:
        """Each as the directed relation that asks for its functional side."""
        return self.queries(relations[:, None].repeat(3, axis=1))[0].relations
