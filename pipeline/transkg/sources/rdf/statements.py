"""Sorts RDF statements into facts, types, schema, and what is only counted."""

import re
from collections import Counter
from dataclasses import dataclass, field

from transkg.graph.graph import THING
from transkg.sources import schema
from transkg.sources.schema import BLANK, OWL, RDF, RDFS

TYPE = f"{RDF}type"
LITERAL = '"'  # stands for any literal, whose value is of no use here

# Characters that RDF bars from an IRI. A no-break space is not among them.
BARRED = r'\x00-\x20<>"{}|^`\\\ud800-\udfff'
ABSOLUTE_IRI = re.compile(rf"[A-Za-z][A-Za-z0-9+.\-]*:[^{BARRED}]*")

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
    skipped: Counter[str] = field(default_factory=Counter)
    good: int = 0
    bad: list[tuple[int, str]] = field(default_factory=list)  # line (0 if unknown) and cause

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
