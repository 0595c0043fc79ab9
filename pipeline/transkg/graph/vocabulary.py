"""The names and descriptions that the data gives its entities, relations and types."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Self

from transkg.graph.labels import default_name

Kind = Literal["entities", "relations", "types"]
FILE = "names.json"


class Text(NamedTuple):
    """Either field is empty if the data does not give it."""

    name: str = ""
    description: str = ""


@dataclass(frozen=True)
class Vocabulary:
    texts: Mapping[Kind, Mapping[str, Text]] = field(default_factory=dict)  # by kind, then label

    def __bool__(self) -> bool:
        return any(self.texts.values())

    def text(self, kind: Kind, label: str) -> Text:
        return self.texts.get(kind, {}).get(label, Text())

    def name(self, kind: Kind, label: str) -> str:
        return self.text(kind, label).name or default_name(label)

    def only(self, kind: Kind, labels: Iterable[str]) -> Self:
        """A copy that, for one kind, keeps the texts of these labels only."""
        own = self.texts.get(kind, {})
        return type(self)({**self.texts, kind: {each: own[each] for each in labels if each in own}})

    def __or__(self, other: Self) -> Self:
        kinds = dict.fromkeys([*self.texts, *other.texts])
        return type(self)({k: {**self.texts.get(k, {}), **other.texts.get(k, {})} for k in kinds})

    def save(self, folder: Path) -> None:
        with (folder / FILE).open("w", encoding="utf-8", newline="\n") as file:
            file.write(json.dumps(self.texts, ensure_ascii=False))

    @classmethod
    def load(cls, folder: Path) -> Self:
        """A folder without the file has no names."""
        stored = json.loads((folder / FILE).read_bytes()) if (folder / FILE).exists() else {}
        return cls({k: {label: Text(*t) for label, t in own.items()} for k, own in stored.items()})
