"""A split into train, valid and test that stays as it is when the graph grows."""

from dataclasses import replace
from typing import Literal

import numpy as np

from transkg.errors import InputError
from transkg.graph.graph import Graph, among, unique
from transkg.graph.hashing import draws
from transkg.graph.lookalikes import lookalikes
from transkg.graph.negatives import with_false_triples
from transkg.graph.sample import dense_sample, first_positions
from transkg.progress import notice
from transkg.settings.data import SampleSettings, SplitSettings

Grouping = bool | Literal["auto"]

SHORT = 2 / 3  # holding out less than this share of what was asked for gets a notice


class TooSparse(InputError):
    def __init__(self, total: int, spare: int, grouped: bool) -> None:
        super().__init__(
            f"the graph is too sparse to split: of its {total:,} triples, only {spare:,} can leave "
            "while every entity and relation stays in train. Entities must recur in more triples"
            f"{', or `split.group_pairs` be false' if grouped else ''}."
        )


def split(graph: Graph, settings: SplitSettings, sample: SampleSettings | None = None) -> Graph:
    """Split the graph unless it came split, and give valid and test their negatives."""
    if sample:
        graph = dense_sample(graph, sample)
    if "all" in graph.splits:
        total, shares = len(graph.splits["all"]), {"test": settings.test, "valid": settings.valid}
        graph = hold_out(graph, shares, settings.group_pairs, settings.seed)
        held, asked = 1 - len(graph.train) / total, sum(shares.values())
        if held < SHORT * asked:
            notice(
                f"Valid and test hold {held:.1%} of the triples, not the {asked:.1%} asked for, "
                "since every entity and relation keeps a triple in train."
            )
    return with_false_triples(graph, np.random.default_rng(settings.seed))


def hold_out(
    graph: Graph, shares: dict[str, float], group_pairs: Grouping = "auto", seed: int = 0
) -> Graph:
    """Move about that share of "all", and at least one triple, to each named split.

    Each triple draws a number from its labels, and the splits take the lowest numbers in turn.
    Every entity and relation keeps its highest in train. Triples that share a number move as one.
    """
    triples = graph.splits["all"]
    grouped = grouped_relations(graph, triples, group_pairs)
    numbers = draws(graph, triples, grouped, seed)
    kept, free = unique(-first_positions(graph, triples, -numbers)), unique(numbers)
    free = free[~among(free, kept)]
    if len(free) < len(shares):
        raise TooSparse(len(triples), int(among(numbers, free).sum()), len(grouped) > 0)

    splits, stays, start = {}, np.ones(len(triples), bool), 0
    ends = np.searchsorted(free / 2.0**63, np.cumsum(list(shares.values())))
    for place, (name, end) in enumerate(zip(shares, ends, strict=True), 1):
        stop = np.clip(end, start + 1, len(free) - len(shares) + place)  # no split is left empty
        rows = np.flatnonzero((numbers >= free[start]) & (numbers <= free[stop - 1]))
        rows = rows[~among(numbers[rows], kept)]
        splits[name], stays[rows], start = triples[rows], False, stop
    others = {name: each for name, each in graph.splits.items() if name != "all"}
    return replace(graph, splits={"train": triples[stays], **splits, **others})


def grouped_relations(graph: Graph, triples: np.ndarray, group_pairs: Grouping) -> np.ndarray:
    """The relations whose triples go to one split if they link the same two entities."""
    if group_pairs == "auto":
        return np.unique(lookalikes(graph, triples).relations)
    return np.arange(len(graph.relations) if group_pairs else 0)
