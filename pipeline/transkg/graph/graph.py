"""The graph that every stage passes on: triples as ids, their labels, and the schema."""

import json
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import chain
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from transkg.errors import InputError
from transkg.graph.labels import local_name
from transkg.graph.vocabulary import Kind, Vocabulary
from transkg.graph.words import Words, tf_idf

HEAD, TAIL = 0, 1  # the sides of a triple (head, relation, tail)
# By the side that a query asks for: the column of its answer, and of the entity that it gives.
ANSWER, ANCHOR = (0, 2), (2, 0)
KINDS: tuple[Kind, ...] = ("entities", "relations", "entities")  # of its three parts
SIDES = {"head": HEAD, "tail": TAIL}
SLOTS = {HEAD: "domain", TAIL: "range"}
SPLITS = ("train", "valid", "test")
LABELLED_FALSE = "labelled_false"
THING = "http://www.w3.org/2002/07/owl#Thing"  # type 0, which holds every entity


@dataclass(frozen=True)
class Graph:
    """Ids index the label lists, which a reader sorts, so that the order of the input never matters.

    `splits` holds (n, 3) arrays of triples: "all" before the split; after it "train", "valid" and
    "test", with "valid_false" and "test_false" for triple classification. "labelled_false" has
    those that the data calls false, in whichever split, and those that `update` removed.
    """

    entities: list[str]
    relations: list[str]
    types: list[str]
    splits: dict[str, np.ndarray]
    slots: np.ndarray  # (relations, 2): the declared domain and range
    entity_types: np.ndarray  # (n, 2): entity, type, as stated
    subtypes: np.ndarray  # (n, 2): type, direct supertype
    vocabulary: Vocabulary = field(default_factory=Vocabulary)

    def __post_init__(self) -> None:
        if 2 * len(self.relations) * len(self.entities) ** 2 >= 2**63:
            raise InputError("the graph is too large: relations × entities² must stay under 2⁶²")

    @property
    def train(self) -> np.ndarray:
        return self.splits["train"]

    @property
    def known(self) -> np.ndarray:
        return np.concatenate([self.splits[name] for name in SPLITS if name in self.splits])

    @property
    def labelled_false(self) -> np.ndarray:
        return self.splits.get(LABELLED_FALSE, self.train[:0])

    @cached_property
    def has_names(self) -> bool:
        """Whether anything has a name other than its label."""
        return bool(self.vocabulary) or any(
            "://" in x for x in chain(self.relations, self.entities)
        )

    def name(self, kind: Kind, number: int) -> str:
        return self.vocabulary.name(kind, getattr(self, kind)[number])

    def short_name(self, kind: Kind, number: int) -> str:
        """For a person to read: the name that the data gives, or else the label's local name."""
        label = getattr(self, kind)[number]
        return self.vocabulary.text(kind, label).name or local_name(label)

    def texts(self, first: int = 0) -> tuple[list[str], list[str]]:
        """The short names and the descriptions of the entities, from the `first` on."""
        names = [self.short_name("entities", n) for n in range(first, len(self.entities))]
        return names, [
            self.vocabulary.text("entities", x).description for x in self.entities[first:]
        ]

    @cached_property
    def words(self) -> Words:
        return tf_idf(*self.texts())

    def keys(self, triples: np.ndarray) -> np.ndarray:
        """(n,): one integer for each of (n, 3) triples, for set operations."""
        (heads, relations, tails), count = triples.T, np.int64(len(self.entities))
        return (relations * count + heads) * count + tails

    def within(self, triples: np.ndarray, others: np.ndarray) -> np.ndarray:
        """(n,): whether each of the triples is among the others."""
        return among(self.keys(triples), unique(self.keys(others)))

    def labels(self, triples: np.ndarray) -> list[list[str]]:
        """The labels of (n, 3) triples, as three lists: heads, relations and tails."""
        tables = zip(
            (self.entities, self.relations, self.entities), triples.T.tolist(), strict=True
        )
        return [list(map(names.__getitem__, ids)) for names, ids in tables]

    def names(self, triples: np.ndarray) -> list[list[str]]:
        """The names of the heads, the relations and the tails."""
        columns = zip(KINDS, triples.T.tolist(), strict=True)
        return [list(map(cache(partial(self.name, kind)), ids)) for kind, ids in columns]

    def distinct(self, triples: np.ndarray) -> np.ndarray:
        """Each triple once, ordered by relation, head and tail."""
        keys = unique(self.keys(triples))
        ordered = np.empty((len(keys), 3), np.int32)
        keys, ordered[:, 2] = np.divmod(keys, len(self.entities))
        ordered[:, 1], ordered[:, 0] = np.divmod(keys, len(self.entities))
        return ordered

    def pairs(self, triples: np.ndarray) -> np.ndarray:
        """(n,): one integer for each triple's unordered pair of entities."""
        heads, _, tails = triples.T
        low, high = np.minimum(heads, tails), np.maximum(heads, tails)
        return low.astype(np.int64) * len(self.entities) + high

    def linked(self, triples: np.ndarray) -> np.ndarray:
        """Whether train links each triple's two entities, by any relation in either direction."""
        return among(self.pairs(triples), unique(self.pairs(self.train)))

    def unseen(self, triples: np.ndarray) -> np.ndarray:
        """Whether each triple has an entity or a relation that train lacks."""
        entities = np.bincount(self.train[:, ::2].ravel(), minlength=len(self.entities))
        relations = np.bincount(self.train[:, 1], minlength=len(self.relations))
        return (entities[triples[:, ::2]] == 0).any(axis=1) | (relations[triples[:, 1]] == 0)

    def fillers(self, side: int) -> np.ndarray:
        """(n, 2): the distinct (relation, entity) pairs on one side of train's triples, sorted."""
        keys = self.train[:, 1].astype(np.int64) * len(self.entities) + self.train[:, ANSWER[side]]
        return np.stack(np.divmod(unique(keys), len(self.entities)), axis=1)

    def slot_fillers(self) -> np.ndarray:
        """(n, 2): `fillers` of both sides, as (2 × relation + side, entity)."""
        return np.concatenate([self.fillers(side) * (2, 1) + (side, 0) for side in (HEAD, TAIL)])

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        labels = {"entities": self.entities, "relations": self.relations, "types": self.types}
        with (folder / "labels.json").open("w", encoding="utf-8", newline="\n") as file:
            json.dump(labels, file, ensure_ascii=False, indent=0)
        schema = {"slots": self.slots, "entity_types": self.entity_types, "subtypes": self.subtypes}
        arrays = {
            name: np.ascontiguousarray(a, np.int32) for name, a in (self.splits | schema).items()
        }
        (folder / "graph.safetensors").write_bytes(save(arrays))
        self.vocabulary.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Graph:
        if not (folder / "graph.safetensors").is_file():
            raise InputError(f"{folder / 'graph.safetensors'} is missing")
        labels = json.loads((folder / "labels.json").read_bytes())
        arrays = load_file(folder / "graph.safetensors")
        schema = {name: arrays.pop(name) for name in ("slots", "entity_types", "subtypes")}
        graph = cls(
            labels["entities"],
            labels["relations"],
            labels["types"],
            arrays,
            **schema,
            vocabulary=Vocabulary.load(folder),
        )
        sizes = len(graph.entities), len(graph.relations), len(graph.entities)
        if len(graph.slots) != sizes[1] or any(
            ((f < 0) | (f >= sizes)).any() for f in arrays.values()
        ):
            raise InputError(f"{folder}: the triples do not fit the labels")
        return graph


def unique(keys: np.ndarray) -> np.ndarray:
    """np.unique by sorting alone: its hash table is many times slower on millions of keys."""
    keys = np.sort(keys)
    return keys[np.diff(keys, prepend=-1) != 0]


def among(keys: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """np.isin, for a set that is already sorted."""
    if not len(ordered):
        return np.zeros(len(keys), bool)
    return ordered[np.searchsorted(ordered, keys).clip(max=len(ordered) - 1)] == keys


def best_of_each(groups: np.ndarray, merits: np.ndarray, count: int) -> np.ndarray:
    """The indices of each group's `count` highest merits, by group and then highest first."""
    order = np.lexsort((-merits, groups))
    ranks = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return order[ranks < count]
