"""Finds an entity, a relation or a type by its id or by one of its names.

What a person types as one argument matches loosely, since they see the answer at once. A cell of a
table must match letter for letter, since nobody would notice a wrong match among its rows.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import cached_property
from urllib.parse import unquote

import numpy as np
import pandas as pd

from transkg.errors import InputError
from transkg.graph.graph import Graph
from transkg.graph.labels import PREFIXES, as_iri, from_cell, from_iri, local_name
from transkg.graph.vocabulary import Kind

SINGULAR = {"entities": "entity", "relations": "relation", "types": "type"}
LISTED = 10  # candidates in a message


class Names:
    def __init__(self, graph: Graph, kind: Kind) -> None:
        self.vocabulary, self.kind, self.noun = graph.vocabulary, kind, SINGULAR[kind]
        self.labels: list[str] = getattr(graph, kind)

    @cached_property
    def index(self) -> pd.Index:
        return pd.Index(self.labels, name=self.noun, dtype=object)

    def numbers(self, labels: list[str]) -> np.ndarray:
        """Each label's number, or -1 if it is no id here."""
        return self.index.get_indexer(pd.Index(labels, dtype=object))

    def __contains__(self, text: object) -> bool:
        return isinstance(text, str) and bool(self._exact(text))

    def of_argument(self, text: object) -> int:
        """The number of what a person means by this text, whatever its case and spacing."""
        if pd.api.types.is_list_like(text):
            raise InputError(f"expected one {self.noun}, got a {type(text).__name__}")
        text = str(text)
        if found := self._exact(text) or self._loose(text):
            return self._only(text, found)
        raise self.unknown(text)

    def of_cell(self, text: str) -> int | None:
        """The number of what this text names exactly, or None if it is like nothing known."""
        if found := self._exact(text):
            return self._only(text, found)
        if near := self._near(text):
            raise InputError(
                f"the model has no {self.noun} {text!r}, but it has {self._listed(near)}. "
                "In a table, a name must match letter for letter"
            )
        return None

    def unknown(self, text: str) -> InputError:
        hint = self._listed(self._near(text) or self._misspelt(text))
        return InputError(
            f"the model has no {self.noun} {text!r}.{hint and f' Did you mean {hint}?'}"
        )

    def _only(self, text: str, found: list[int]) -> int:
        if len(found) > 1:
            raise InputError(
                f"the {self.noun} {text!r} is ambiguous; it could be {self._listed(found)}"
            )
        return found[0]

    def _listed(self, numbers: list[int]) -> str:
        def described(label: str) -> str:
            name, description = self.vocabulary.text(self.kind, label)
            about = ": ".join(filter(None, (name, description[:60])))
            return f"{label!r} ({about})" if about and about != label else repr(label)

        more = [f"{len(numbers) - LISTED:,} others"] if len(numbers) > LISTED else []
        return " or ".join([*(described(self.labels[n]) for n in numbers[:LISTED]), *more])

    def _exact(self, text: str) -> list[int]:
        """By id, also as our own output writes it; or else by name, local name or prefixed name."""
        bare = text[1:-1] if text.startswith("<") and text.endswith(">") else from_cell(text)
        for label in (text, bare, from_iri(bare), as_iri(bare)):
            if label in self.index:
                return [self.index.get_loc(label)]  # type: ignore[list-item]
        if found := self._by_name.get(bare):
            return found
        namespace, local = _divided(bare)
        alike = {*self._by_name.get(local, []), *self._by_name.get(unquote(local), [])}
        return [
            number
            for number in sorted(alike)
            if as_iri(label := self.labels[number]) == bare
            or (local_name(label) == local and _has_prefix(label, namespace))
        ]

    def _loose(self, text: str) -> list[int]:
        """In any case, and with spaces for underscores. If several fit, the exact case decides."""
        text = unquote(from_iri(text.strip().removeprefix("<").removesuffix(">")))
        namespace, local = _divided(text)
        found = self._by_key.get(_key(text)) or [
            number
            for number in self._by_key.get(_key(local), [])
            if _may_be_within(self.labels[number], namespace)
        ]
        spellings = {_spelt(text), _spelt(local)}
        found = [n for n in found if _folded(spellings) & _folded(self._names(n))]  # accents count
        return [n for n in found if spellings & set(map(_spelt, self._names(n)))] or found

    def _near(self, text: str) -> list[int]:
        """Whatever differs only in case, accents, spacing or prefix."""
        bare = text.strip().removeprefix("<").removesuffix(">")
        return self._by_key.get(_key(bare)) or self._by_key.get(_key(_divided(bare)[1]), [])

    def _misspelt(self, text: str) -> list[int]:
        key, table = _key(local_name(text)), self._by_key
        longer = sorted((each for each in table if key and each.startswith(key)), key=len)[:2]
        near = [each for each in table if each[:1] == key[:1] or each[1:3] == key[1:3]]
        keys = [*longer, *get_close_matches(key, near[:50_000], 2)]
        return list(dict.fromkeys(table[each][0] for each in keys))[:3]

    def _names(self, number: int) -> set[str]:
        label = self.labels[number]
        return {local_name(label), self.vocabulary.text(self.kind, label).name} - {""}

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        return self._numbers_by(str)

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        return self._numbers_by(_key)

    def _numbers_by(self, key: Callable[[str], str]) -> dict[str, list[int]]:
        numbers = defaultdict(list)
        for number in range(len(self.labels)):
            for each in set(map(key, self._names(number))):
                numbers[each].append(number)
        return dict(numbers)


def _spelt(name: str) -> str:
    return unicodedata.normalize("NFC", unquote(name)).strip().replace(" ", "_")


def _folded(names: Iterable[str]) -> set[str]:
    return {_spelt(name).casefold() for name in names}


def _key(name: str) -> str:
    """The same for names that differ only in case, accents, or spaces and underscores."""
    key = _spelt(name).casefold()
    if key.isascii():
        return key
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", key))


def _divided(text: str) -> tuple[str, str]:
    """The namespace or prefix, which may be in capitals here, and the local name."""
    size = len(text) - len(local_name(text[:1].lower() + text[1:]))
    return text[:size], text[size:]


def _has_prefix(label: str, prefix: str) -> bool:
    """Whether a prefix that we do not know, such as `geo:`, is a word of the label's namespace."""
    words = re.findall(r"\w+", label.removesuffix(local_name(label)))[1:]
    return prefix.endswith(":") and prefix[:-1] not in PREFIXES and prefix[:-1] in words


def _may_be_within(label: str, namespace: str) -> bool:
    own, namespace = label.removesuffix(local_name(label)).lower(), namespace.lower()
    own, expanded = (PREFIXES.get(each.removesuffix(":"), each) for each in (own, namespace))
    known = not own and expanded in PREFIXES.values()
    return own == expanded or known or _has_prefix(label.lower(), namespace)
