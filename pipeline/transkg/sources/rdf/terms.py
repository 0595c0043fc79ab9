"""Tables whose cells are RDF terms, such as the results of a SPARQL query."""

import re

from transkg.sources.rdf.statements import ABSOLUTE_IRI, LITERAL, TEXTS, Statements
from transkg.sources.schema import BLANK
from transkg.sources.tables.grid import Column
from transkg.sources.tables.triples import ONLY_RELATION

IN_BRACKETS = re.compile(f"<({ABSOLUTE_IRI.pattern})>")
BARE = re.compile(rf"(?=\w+://|urn:)({ABSOLUTE_IRI.pattern})")
QUOTED = re.compile(r'"(.*)"(?:@([\w-]+)|\^\^\S+)?', re.DOTALL)


def statements_of(heads: Column, relations: Column, tails: Column) -> Statements | None:
    """Read the table as RDF statements, if its heads and relations are IRIs; else return None.

    SPARQL's CSV has no brackets, and looks like any other table unless it holds names.
    """
    iri = BARE if TEXTS.keys() & relations.values else IN_BRACKETS
    named = (cell for cell in relations.values if cell != ONLY_RELATION)
    subjects = (cell for cell in heads.values if not cell.startswith(BLANK))
    if not (len(heads) and all(map(iri.fullmatch, named)) and all(map(iri.fullmatch, subjects))):
        return None

    def term(cell: str) -> str:
        found = iri.fullmatch(cell)
        return found[1] if found else cell if cell.startswith(BLANK) else LITERAL

    statements = Statements()
    predicates = relations.map(lambda cell: cell if cell == ONLY_RELATION else term(cell))
    terms = heads.map(term).tolist(), predicates.tolist(), tails.map(term).tolist()
    for subject, predicate, value, cell in zip(*terms, tails.tolist(), strict=True):
        statements.add((subject, predicate, value))
        if value == LITERAL and predicate in TEXTS:
            text, language = found.groups() if (found := QUOTED.fullmatch(cell)) else (cell, None)
            statements.add_text(subject, predicate, _unescaped(text) if found else text, language)
    return statements


def _unescaped(text: str) -> str:
    from rdflib.plugins.parsers.ntriples import unquote

    return unquote(text)
