"""Which type each slot has and which entities each type holds. Of the triples, only train counts."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from transkg.graph.graph import Graph, among, unique

INFERRED_COVERAGE = 0.8  # the share of a slot's typed fillers that an inferred type must hold


@dataclass(frozen=True)
class SlotTypes:
    """The types that some slot has, renumbered from 0."""

    slots: np.ndarray  # (relations, 2): the types of the head and the tail slot
    members: sparse.csr_array  # (types, entities), boolean; owl:Thing's row is left empty

    def barred(self, relations: np.ndarray, side: int, entities: range) -> np.ndarray:
        """(relations, entities): true where the slot has a type, and the entity is not of it."""
        own = self.slots[relations, side]
        members = self.members[own][:, entities.start : entities.stop].toarray()
        return ~members & (np.diff(self.members.indptr) > 0)[own, None]


def relation_between(pairs: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(pairs), bool), (pairs[:, 0], pairs[:, 1])), shape)


def ancestors(graph: Graph) -> sparse.csr_array:
    """(types, types): each type's supertypes at any distance, itself included."""
    count = len(graph.types)
    itself = sparse.eye_array(count, dtype=bool, format="csr")
    reach = relation_between(graph.subtypes, (count, count)) + itself
    while (further := reach @ reach).nnz > reach.nnz:
        reach = further
    return reach


def stated_types(graph: Graph) -> sparse.csr_array:
    """(entities, types): each entity's most specific types as stated, owl:Thing aside."""
    stated = graph.entity_types[graph.entity_types[:, 1] != 0]
    return relation_between(stated, (len(graph.entities), len(graph.types)))


def members(graph: Graph, type_: int) -> np.ndarray:
    """Whether each entity is of a type or a subtype: as stated, or by a slot that it fills."""
    within = ancestors(graph)[:, [type_]].toarray()[:, 0]
    found = np.full(len(graph.entities), type_ == 0)
    found[graph.entity_types[within[graph.entity_types[:, 1]], 0]] = True
    found[graph.train[:, ::2][within[graph.slots][graph.train[:, 1]]]] = True
    return found


class DeclaredTypes:
    """Sets triples against their relations' declared domains and ranges."""

    def __init__(self, graph: Graph) -> None:
        stated, above = stated_types(graph), ancestors(graph)
        declared, slots = np.unique(graph.slots, return_inverse=True)
        fitting = (stated @ (above.T @ above[:, declared])).tocoo()
        self.count, self.slots = len(declared), slots.reshape(-1, 2).astype(np.int32)
        self.fits = unique(fitting.row.astype(np.int64) * self.count + fitting.col)
        self.is_typed, self.is_declared = np.diff(stated.indptr) > 0, graph.slots > 0

    def clashes(self, triples: np.ndarray) -> np.ndarray:
        """(triples, 2). An end clashes if none of its classes shares a subclass with the declared type."""
        ends = triples[:, ::2]
        found = self.is_typed[ends] & self.is_declared[triples[:, 1]]
        wanted = self.slots[triples[:, 1]][found]
        found[found] = ~among(ends[found].astype(np.int64) * self.count + wanted, self.fits)
        return found


def slot_types(graph: Graph, source: str = "declared") -> SlotTypes:
    """A type holds its stated instances, those of its subtypes, and whatever fills its slots."""
    slots, fillers, instances = _typed_slots(graph, source)

    used, renumbered = np.unique(slots, return_inverse=True)
    typed = np.flatnonzero(slots)
    has_slot = relation_between(np.c_[renumbered[typed], typed], (len(used), len(slots)))
    named = np.flatnonzero((used > 0) & (used < len(graph.types)))
    is_class = relation_between(np.c_[named, used[named]], (len(used), len(graph.types)))
    members = sparse.csr_array(has_slot @ fillers + is_class @ instances)
    members.sort_indices()
    return SlotTypes(renumbered.reshape(-1, 2), members)


def _typed_slots(
    graph: Graph, source: str
) -> tuple[np.ndarray, sparse.csr_array, sparse.csr_array]:
    """Each slot's type, the (slots, entities) that fill them, and the (types, entities) instances."""
    instances = sparse.csr_array((stated_types(graph) @ ancestors(graph)).T)
    fillers = relation_between(graph.slot_fillers(), (graph.slots.size, len(graph.entities)))
    slots = graph.slots.ravel().astype(np.int64)
    if source == "inferred":
        slots = np.where(slots == 0, _inferred(fillers, instances), slots)
    elif source == "auto" and not slots.any():
        slots = len(graph.types) + np.arange(len(slots))
    return slots, fillers, instances


def _inferred(fillers: sparse.csr_array, instances: sparse.csr_array) -> np.ndarray:
    """For each slot the smallest class that covers it; failing that, a new type of its own."""
    counting = fillers.astype(np.int64)
    typed = counting @ (instances.sum(axis=0) > 0)
    held = sparse.coo_array(counting @ instances.T.astype(np.int64))
    covers = (held.data >= INFERRED_COVERAGE * typed[held.row]) & (held.col != 0)
    slots, classes = held.row[covers], held.col[covers]
    order = np.lexsort((classes, np.diff(instances.indptr)[classes], slots))
    covered, smallest = np.unique(slots[order], return_index=True)
    inferred = instances.shape[0] + np.arange(fillers.shape[0])
    inferred[covered] = classes[order][smallest]
    return inferred


def slot_chains(graph: Graph, levels: int, source: str = "declared") -> np.ndarray:
    """(relations, 2, up to `levels`): each slot's type, then ever wider ones, padded with -1."""
    above = ancestors(graph)
    depths = np.diff(above.indptr)  # equivalent types have the same, and supertypes a lower one
    declared, slots = np.unique(_typed_slots(graph, source)[0], return_inverse=True)
    chains = np.full((len(declared), levels), -1)
    for chain, start in zip(chains, declared, strict=True):
        for level in range(levels):
            chain[level] = start
            if start >= len(graph.types):  # a type of the slot's own has none above it
                break
            wider = np.sort(above.indices[above.indptr[start] : above.indptr[start + 1]])
            wider = wider[depths[wider] < depths[start]]
            if not len(wider):
                break
            start = wider[depths[wider].argmax()]
    return chains[:, (chains >= 0).any(axis=0)][slots.reshape(-1, 2)]
