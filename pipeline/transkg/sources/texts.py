"""Chooses one name and one description for each label, among all that the files offer."""

from collections.abc import Iterable

from transkg.graph.labels import PREFIXES
from transkg.graph.vocabulary import Kind, Text, Vocabulary

FROM_A_TABLE = -1  # a rank that is better than any of RDF's

Offer = tuple[str, int, str]  # a label, a rank, and a text. The lowest rank wins.


class Texts:
    def __init__(self) -> None:
        self._best: dict[str, dict[str, tuple[int, str]]] = {
            text_field: {} for text_field in Text._fields
        }

    def add(self, text_field: str, offers: Iterable[Offer]) -> None:
        """Offer texts for the "name" or "description" field.

        A label keeps a table's first text. Among RDF texts of equal rank it keeps the first in the
        alphabet, since the order of statements means nothing.
        """
        best = self._best[text_field]
        for label, rank, text in offers:
            if text := " ".join(text.split()):
                earlier = best.setdefault(label, offer := (rank, text))
                if offer < earlier and earlier[0] != FROM_A_TABLE:
                    best[label] = offer

    def labels(self) -> list[str]:
        return [label for texts in self._best.values() for label in texts]

    def vocabulary(
        self, entities: list[str], relations: list[str], types: list[str]
    ) -> tuple[Vocabulary, int]:
        """The texts of these labels, and how many other labels have a text."""
        names, descriptions = self._best.values()
        if not (offered := names.keys() | descriptions.keys()):
            return Vocabulary(), 0
        own = {label: label for label in entities if label in offered}
        owners: dict[Kind, dict[str, str]] = {"entities": own}
        for kind, labels in (("relations", relations), ("types", types)):
            # Wikidata names wdt:P31 under wd:P31. Entity 7 and relation 7 share only their number.
            items = (label.replace(PREFIXES["wdt"], PREFIXES["wd"]) for label in labels)
            pairs = ((a, a if a in offered else b) for a, b in zip(labels, items, strict=True))
            owners[kind] = {  # type: ignore[index]
                label: owner
                for label, owner in pairs
                if owner in offered and not (owner.isdecimal() and owner in own)
            }

        def text(owner: str) -> Text:
            return Text(names.get(owner, (0, ""))[1], descriptions.get(owner, (0, ""))[1])

        texts = {k: {label: text(o) for label, o in each.items()} for k, each in owners.items()}
        return Vocabulary(texts), len(offered.difference(*(o.values() for o in owners.values())))
