"""Finds labels by the names that people type: an IRI, a prefixed name or a local name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from functools import cached_property
from urllib.parse import unquote

import numpy as np
import pandas as pd

from transkg.errors import InputError, RowError
from transkg.query.frames import FORMULA

PREFIXES = {
    "dbr": "http://dbpedia.org/resource/",
    "dbo": "http://dbpedia.org/ontology/",
    "dbp": "http://dbpedia.org/property/",
    "wd": "http://www.wikidata.org/entity/",
    "wdt": "http://www.wikidata.org/prop/direct/",
    "schema": "http://schema.org/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "owl": "http://www.w3.org/2002/07/owl#",
}
UNNAMED = "urn:x-transkg:"  # in N-Triples, the namespace of a label that is no IRI
# What comes before the local name. DBpedia's own may hold a slash, as AC/DC does.
NAMESPACE = re.compile(r"\w+://[^/]+/resource/|(?:\w+://|/).*[/#](?=.)|[a-z][\w-]*:(?=[^\s_/])")


def local_name(label: str) -> str:
    return label[found.end() :] if (found := NAMESPACE.match(label)) else label


def _spelt(name: str) -> str:
    return unicodedata.normalize("NFC", unquote(name)).strip().replace(" ", "_")


class Names:
    def __init__(self, kind: str, labels: list[str]) -> None:
        self.kind, self.labels = kind, labels

    @cached_property
    def index(self) -> pd.Index:
        return pd.Index(self.labels, name=self.kind, dtype=object)

    @cached_property
    def _by_local_name(self) -> dict[str, list[int]]:
        numbers = defaultdict(list)
        for number, label in enumerate(self.labels):
            numbers[_spelt(local_name(label)).casefold()].append(number)
        return dict(numbers)

    def find(self, name: str, any_case: bool = True) -> int | None:
        """None if no label goes by that name. If several do, only the exact case can decide."""
        if name in self.index:
            return int(self.index.get_loc(name))  # type: ignore[arg-type]
        if name.startswith("'") and FORMULA.match(name) and name[1:] in self.index:  # from our TSV
            return self.find(name[1:])
        name = name.strip().removeprefix("<").removesuffix(">").removeprefix(UNNAMED)
        if unquote(name) in self.index:
            return self.find(unquote(name))
        found = self._called(name, "") or self._called(*self._divided(name))
        exact = [n for n in found if _spelt(self.labels[n]).endswith(_spelt(local_name(name)))]
        if len(found := exact if len(exact) == 1 or not any_case else found) > 1:
            options = ", ".join(repr(self.labels[number]) for number in found[:5])
            raise InputError(f"the {self.kind} {name!r} is ambiguous; it could be {options}")
        return found[0] if found else None

    @staticmethod
    def _divided(name: str) -> tuple[str, str]:
        local = local_name(name[:1].lower() + name[1:] if name[:1].islower() else name.lower())
        return local, name[: len(name) - len(local)].lower()

    def _called(self, local: str, namespace: str) -> list[int]:
        numbers = self._by_local_name.get(_spelt(local).casefold(), [])
        return [n for n in numbers if not namespace or _within(self.labels[n], namespace)]

    def id(self, name: str) -> int:
        if (number := self.find(str(name))) is None:
            hint = " or ".join(map(repr, self._alike(str(name))))
            raise InputError(
                f"the model has no {self.kind} {name!r}.{hint and f' Did you mean {hint}?'}"
            )
        return number

    def ids(self, names: Sequence[str]) -> np.ndarray:
        """An error names the row, counted from 0."""
        ids, found = self.index.get_indexer(pd.Index(names, dtype=object)), dict[str, int]()
        for row in np.flatnonzero(ids < 0).tolist():
            try:
                if (name := names[row]) not in found:
                    found[name] = self.id(name)
                ids[row] = found[name]
            except InputError as error:
                raise RowError(row, str(error)) from None
        return ids

    def _alike(self, name: str) -> list[str]:
        key, table = _spelt(local_name(name)).casefold(), self._by_local_name
        longer = sorted((each for each in table if key and each.startswith(key)), key=len)[:2]
        near = [each for each in table if each[:1] == key[:1] or each[1:3] == key[1:3]]
        keys = dict.fromkeys([*longer, *get_close_matches(key, near[:50_000], 2)])
        return [self.labels[table[each][0]] for each in keys][:3]


def _within(label: str, namespace: str) -> bool:
    """Whether a label is in a namespace, or in one that a prefix such as `geo:` can stand for."""
    own = label[: len(label) - len(local_name(label))].lower()
    own, namespace = (PREFIXES.get(each.removesuffix(":"), each) for each in (own, namespace))
    if namespace.endswith(":") and namespace != own:
        return namespace[:-1] in re.findall(r"\w+", own)[1:]
    return own == namespace or (not own and namespace in PREFIXES.values())
