"""A seeded split into train, valid and test, and the false facts that classification needs."""

from dataclasses import replace

import numpy as np

from transkg.errors import InputError
from transkg.graph.graph import Graph, among, unique
from transkg.graph.sample import dense_sample, first_turns
from transkg.settings.data import SampleSettings, SplitSettings

ATTEMPTS = 200  # at drawing a false fact


def split(graph: Graph, settings: SplitSettings, sample: SampleSettings | None = None) -> Graph:
    """Split the graph unless it came split, and see that valid and test have false facts."""
    if sample:
        graph = dense_sample(graph, sample)
    random = np.random.default_rng(settings.seed)
    if "all" in graph.parts:
        total = len(graph.parts["all"])
        sizes = {name: max(1, round(getattr(settings, name) * total)) for name in ("valid", "test")}
        graph = hold_out(graph, sizes, settings.group_pairs, random)
    return with_false_facts(graph, random)


class TooSparse(InputError):
    def __init__(self, total: int, spare: int, wanted: int, grouped: bool) -> None:
        if spare < 2:
            remedy = "No `split.valid` and `split.test` can work: entities must recur in more facts"
        else:
            share = np.floor(spare / total * 1e4 - 1e4 / total) / 1e4
            remedy = f"Lower `split.valid` and `split.test` until they add up to {share:g} or less"
        super().__init__(
            f"the graph is too sparse to hold out {wanted:,} of its {total:,} facts: only {spare:,} "
            f"can leave while every entity and relation stays in train. {remedy}"
            f"{', or turn `split.group_pairs` off' if grouped else ''}."
        )


def hold_out(
    graph: Graph, sizes: dict[str, int], group_pairs: bool, random: np.random.Generator
) -> Graph:
    """Move that many facts of "all" to each named part; train keeps every entity and relation."""
    facts = graph.parts["all"]
    if group_pairs:
        pairs = graph.pairs(facts)
        distinct = unique(pairs)
        turns = random.permutation(len(distinct))[np.searchsorted(distinct, pairs)]
    else:
        turns = random.permutation(len(facts))

    # Facts leave from the last turn backwards, and a turn moves as one.
    leaving = np.bincount(turns)
    leaving[first_turns(graph, facts, turns)] = 0
    left_before = np.cumsum(leaving[::-1])[::-1] - leaving
    parts, stays, start = {}, np.ones(len(facts), bool), 0
    for name, size in sizes.items():
        chosen = ((leaving > 0) & (left_before >= start) & (left_before < start + size))[turns]
        parts[name], stays, start = facts[chosen], stays & ~chosen, start + int(chosen.sum())
    if sum(sizes.values()) > leaving.sum() or not all(map(len, parts.values())):
        raise TooSparse(len(facts), int(leaving.sum()), sum(sizes.values()), group_pairs)
    return replace(graph, parts={"train": facts[stays], **parts})


def with_false_facts(graph: Graph, random: np.random.Generator) -> Graph:
    """Give valid and test one false fact per true one, unless the dataset labels its own."""
    names = [name for name in ("valid", "test") if name in graph.parts]
    missing = [name for name in names if f"{name}_false" not in graph.parts]
    if not missing:
        return graph
    known = unique(graph.keys(graph.known))
    slots, entities = graph.slot_fillers().T
    entities = entities[np.argsort(slots, kind="stable")]
    sizes = np.bincount(slots, minlength=graph.slots.size)
    starts = np.cumsum(sizes) - sizes

    def falsified(facts: np.ndarray) -> np.ndarray:
        """Replace one end by another filler of that slot; by any entity, where none will do."""
        found = []
        for attempt in range(2 * ATTEMPTS):
            sides = random.integers(2, size=len(facts))
            slot, tries = 2 * facts[:, 1] + sides, facts.copy()
            others = random.integers(len(graph.entities), size=len(facts))
            filled = (sizes[slot] > 0) & (attempt < ATTEMPTS)
            others[filled] = entities[starts[slot[filled]] + random.integers(sizes[slot[filled]])]
            tries[np.arange(len(facts)), 2 * sides] = others
            true = among(graph.keys(tries), known)
            found.append(tries[~true])
            facts = facts[true]
        return np.concatenate(found)

    made = {f"{name}_false": falsified(graph.parts[name]) for name in missing}
    return replace(graph, parts=graph.parts | made)
