"""Rules of the form "whoever has this trait is in that group", counted when they are asked for.

A trait is anything that entities can share: a triple's relation and other end, a type, or a word.
A rule's confidence is the share of the trait's other holders that are in the group.
"""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from transkg.compiling.loops import loop
from transkg.graph.index import Queries, TripleIndex
from transkg.graph.lists import Lists, bounded_lists
from transkg.scoring.feature import Feature
from transkg.scoring.groups import Comparison, with_anchors, with_answers, with_slot

MOST_TRAITS = 256  # of one entity
DOUBT = 5  # holders outside the group that each trait is assumed to have besides

STATISTICS = ("best", "mean", "second best", "sum", "sum of squares", "share of the group")


class Traits:
    def __init__(self, entities: np.ndarray, traits: np.ndarray, count: int) -> None:
        """From distinct (n,) pairs of a holder and a trait, for `count` entities."""
        self.holders = np.bincount(traits)
        shared = self.holders[traits] > 1
        self.lists = bounded_lists(entities[shared], traits[shared], count, MOST_TRAITS)

    def confidences(self, comparison: Comparison, lost: np.ndarray) -> np.ndarray:
        """(STATISTICS, n): over the rules of each entity's traits.

        `lost` is (n,): the trait that each would lack without the triple asked about, or -1.
        """
        values = np.zeros((len(comparison.groups), len(STATISTICS)), np.float32)
        if len(self.lists.items):
            _count(*comparison, lost, comparison.order(), self.lists, self.holders, values)
        return values.T


def trait_columns(traits: str) -> tuple[str, ...]:
    comparisons = (
        f"candidate's {traits} and the slot",
        f"candidate's {traits} and the known answers",
        f"anchor's {traits} and those that have this answer",
    )
    return tuple(f"{each}: {statistic}" for each in comparisons for statistic in STATISTICS[:2])


class TraitFeature(Feature):
    """The best and the mean confidence in each of the three comparisons, for one kind of trait."""

    @abstractmethod
    def find_traits(self) -> Traits: ...

    @cached_property
    def traits(self) -> Traits:
        return self.find_traits()

    def values(self, index: TripleIndex, queries: Queries, candidates: np.ndarray) -> Sequence[Any]:
        of_candidate, of_anchor = self.lost_traits(index, queries, candidates)
        kinds = (with_slot, of_candidate), (with_answers, of_candidate), (with_anchors, of_anchor)
        return [
            column
            for compare, lost in kinds
            for column in self.traits.confidences(compare(index, queries, candidates), lost)[:2]
        ]

    def lost_traits(
        self, index: TripleIndex, queries: Queries, candidates: np.ndarray
    ) -> Sequence[np.ndarray]:
        """What the candidates, and the anchors, owe to the triples asked about; -1 for nothing."""
        return [np.full(len(candidates), -1)] * 2


@loop(fastmath=True, error_model="numpy")
def _count(
    members: Lists,
    groups: np.ndarray,
    entities: np.ndarray,
    lost: np.ndarray,
    order: np.ndarray,
    traits: Lists,
    holders: np.ndarray,
    values: np.ndarray,
) -> None:
    in_group, is_member = np.zeros(len(holders), np.int32), np.zeros(len(traits.sizes), np.int8)
    (member_starts, member_items, sizes), (starts, items, _) = members, traits
    first = 0
    while first < len(order):
        group = groups[order[first]]
        sample = member_items[member_starts[group] : member_starts[group + 1]]
        for member in sample:
            is_member[member] = 1
            for place in range(starts[member], starts[member + 1]):
                in_group[items[place]] += 1

        stands_for = sizes[group] / max(1, len(sample))
        while first < len(order) and groups[order[first]] == group:
            row, entity = order[first], entities[order[first]]
            best = second = total = squares = commonest = 0.0
            count = starts[entity + 1] - starts[entity]
            for place in range(starts[entity], starts[entity + 1]):
                others = in_group[items[place]] - is_member[entity]
                if items[place] == lost[row]:
                    count -= 1
                elif others > 0:
                    size = holders[items[place]] - 1
                    confidence = min(others * stands_for, size) / (size + DOUBT)
                    best, second = max(best, confidence), max(second, min(best, confidence))
                    total, squares = total + confidence, squares + confidence**2
                    commonest += confidence * others / (len(sample) - is_member[entity])
            mean = total / max(1, count)
            values[row] = best, mean, second, total, squares, commonest
            first += 1

        for member in sample:
            is_member[member] = 0
            for place in range(starts[member], starts[member + 1]):
                in_group[items[place]] = 0
