"""Sorts RDF statements into triples, types, names, schema, and what is only counted."""

import re
from collections import Counter
from dataclasses import dataclass, field

from transkg.graph.graph import THING
from transkg.graph.labels import PREFIXES
from transkg.sources import schema
from transkg.sources.schema import BLANK, OWL, RDF, RDFS
from transkg.sources.texts import Offer

TYPE = f"{RDF}type"
INSTANCE_OF = f"{PREFIXES['wdt']}P31"  # Wikidata's, which is a relation and gives types too
LITERAL = '"'  # stands for any literal; the text of a name comes by `add_text`

SKOS, SCHEMA = "http://www.w3.org/2004/02/skos/core#", ("http://schema.org/", "https://schema.org/")
TEXTS = {  # what each predicate gives, and its rank among those that give the same
    f"{RDFS}label": ("name", 0),
    f"{SKOS}prefLabel": ("name", 1),
    **{f"{namespace}name": ("name", 2) for namespace in SCHEMA},
    f"{RDFS}comment": ("description", 0),
    f"{SKOS}definition": ("description", 1),
    **{f"{namespace}description": ("description", 2) for namespace in SCHEMA},
}

# Characters that RDF bars from an IRI. A no-break space is not among them.
BARRED = r'\x00-\x20<>"{}|^`\\\ud800-\udfff'
ABSOLUTE_IRI = re.compile(rf"[A-Za-z][A-Za-z0-9+.\-]*:[^{BARRED}]*")

SURROGATE = re.compile("[\ud800-\udfff]")  # which an escape can spell, and UTF-8 cannot

VOCABULARIES = (RDF, RDFS, OWL)
# These terms of the vocabularies relate individuals, and DBpedia's mappings use them as relations.
BETWEEN_INDIVIDUALS = {f"{RDFS}seeAlso", f"{RDFS}member", f"{OWL}sameAs", f"{OWL}differentFrom"}


@dataclass
class Statements:
    """A term is an IRI, a blank node's "_:label", or LITERAL."""

    heads: list[str] = field(default_factory=list)
    relations: list[str] = field(default_factory=list)
    tails: list[str] = field(default_factory=list)
    instances: list[str] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    schema: list[tuple[str, str, str]] = field(default_factory=list)
    texts: dict[str, list[Offer]] = field(default_factory=dict)  # names, and descriptions
    skipped: Counter[str] = field(default_factory=Counter)
    good: int = 0
    bad: list[tuple[int, str]] = field(default_factory=list)  # line (0 if unknown) and cause

    @property
    def triples(self) -> tuple[list[str], list[str], list[str]]:
        return self.heads, self.relations, self.tails

    def has_namespace(self, namespace: str) -> bool:
        return any(f" {namespace}" in " " + " ".join(terms) for terms in self.triples)

    def add_text(self, subject: str, predicate: str, text: str, language: str | None) -> None:
        """English or untagged comes first, then regional English, then any language."""
        (text_field, rank), language = TEXTS[predicate], (language or "en").lower()
        rank += 0 if language == "en" else 10 if language.startswith("en-") else 20
        if not subject.startswith(BLANK):
            self.texts.setdefault(text_field, []).append((subject, rank, SURROGATE.sub("�", text)))

    def add(self, statement: tuple[str, str, str]) -> None:
        subject, predicate, value = statement
        self.good += 1
        if LITERAL in (subject, value):
            self.skipped["literals"] += 1
        elif predicate.startswith(VOCABULARIES) and predicate not in BETWEEN_INDIVIDUALS:
            self._add_vocabulary(subject, predicate, value)
        elif "_" in (subject[0], predicate[0], value[0]):
            self.skipped["blank_nodes"] += 1
        else:
            self.heads.append(subject)
            self.relations.append(predicate)
            self.tails.append(value)
            if predicate == INSTANCE_OF:
                self.instances.append(subject)
                self.classes.append(value)

    def _add_vocabulary(self, subject: str, predicate: str, value: str) -> None:
        if predicate != TYPE or (value.startswith(VOCABULARIES) and value != THING):
            self.skipped["schema"] += 1
            if predicate in schema.READ:
                self.schema.append((subject, predicate, value))
        elif subject.startswith(BLANK) or value.startswith(BLANK):
            self.skipped["blank_nodes"] += 1
        else:
            self.skipped["types"] += 1
            self.instances.append(subject)
            self.classes.append(value)
