"""Turtle, RDF/XML and JSON-LD: syntaxes that rdflib must parse as a whole."""

import json
import logging
import re
from io import BytesIO
from pathlib import Path
from typing import Any

import rdflib
from rdflib.term import BNode, Literal, Node

from transkg.errors import InputError
from transkg.sources.files import kind, opened, read_text
from transkg.sources.rdf.statements import ABSOLUTE_IRI, LITERAL, Statements
from transkg.sources.schema import BLANK

SYNTAXES = {
    ".ttl": "turtle",
    ".turtle": "turtle",
    ".trig": "trig",
    ".rdf": "xml",
    ".rdfs": "xml",
    ".owl": "xml",
    ".xml": "xml",
    ".jsonld": "json-ld",
    ".json": "json-ld",
}
BASE = "file:///"  # for relative IRIs. The file's own address would tie labels to one machine.

# It warns of every ill-typed literal and odd IRI. The first are unused, the second are counted.
logging.getLogger("rdflib.term").setLevel(logging.ERROR)


def read_document(path: Path) -> Statements:
    syntax, content = _content(path)
    try:
        triples = _parse(content, syntax, BASE)
    except Exception as error:  # rdflib's parsers share no error class
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"{path}: not valid {syntax}: {cause}") from None

    statements = Statements()
    for triple in triples:
        if odd := _odd_iri(triple):
            statements.bad.append((0, f"an IRI that holds a space, quote or the like: {odd!r}"))
        else:
            statements.add((_term(triple[0]), _term(triple[1]), _term(triple[2])))
    statements.bad.sort()  # rdflib's order changes from run to run
    return statements


def begins_turtle(lines: list[bytes], bad: list[int]) -> bool:
    """Whether the lines that are bad as N-Triples are Turtle, and not the damage of a dump."""
    if any(
        re.match(rb"(?i)(\xef\xbb\xbf)?\s*(@?prefix\s+\S*:|@?base)\s*<", lines[at]) for at in bad
    ):
        return True
    if not bad:
        return False
    # Dumps have stray relative IRIs; only where they are the rule do they speak for Turtle.
    statements = sum(line.strip()[:1] not in (b"", b"#") for line in lines)
    base = BASE if 2 * len(bad) > statements else "stray://relative/"
    for start in bad[:20]:
        if 100 * len(bad) < statements and re.search(rb'[>"]\s*\.\s*<[^>]*>\s*<', lines[start]):
            continue  # two statements that lost the line break between them
        ends = (at for at in range(start, len(lines)) if re.search(rb"\.\s*(#[^>]*)?$", lines[at]))
        for _, end in zip(range(5), ends, strict=False):  # a long literal can hold full stops
            try:
                triples = _parse(b"\n".join(lines[start : end + 1]), "turtle", base)
            except Exception:
                continue
            if not any(_odd_iri(t) or "stray:" in repr(t) for t in triples):
                return True
    return False


def _content(path: Path) -> tuple[str, bytes | str]:
    syntax = SYNTAXES[kind(path)]
    if syntax == "xml":  # declares its own encoding
        with opened(path) as file:
            content = file.read()
        turtle = re.match(rb"(?i)(\xef\xbb\xbf)?\s*(#|@|prefix|base|<\w+://)", content)
        if not turtle:  # editors save either syntax as .owl
            return syntax, content
        syntax = "turtle"
    text = read_text(path)
    return syntax, _checked_json(path, text) if syntax == "json-ld" else text


def _checked_json(path: Path, text: str) -> str:
    """rdflib would fetch a remote context, and drop an IRI that holds a space without a word."""

    def checked(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {checked(name): checked(each, name) for name, each in value.items()}
        if isinstance(value, list):
            return [checked(each, key) for each in value]
        if isinstance(value, str) and key in ("@context", "@import"):
            raise InputError(
                f"{path}: its context is at {value}, which is never fetched; inline it"
            )
        # Still no valid IRI, so it is counted as bad. The text of literals does not matter.
        return value.replace(" ", "{space}") if isinstance(value, str) else value

    try:
        return json.dumps(checked(json.loads(text)))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None


def _parse(content: bytes | str, syntax: str, base: str) -> set[Any]:
    """The distinct triples of every graph in the document."""
    graph, stream = (
        rdflib.Graph(),
        BytesIO(content.encode() if isinstance(content, str) else content),
    )
    graph.parse(stream, format=syntax, publicID=base)
    return {triple for triple, _ in graph.store.triples((None, None, None))}


def _odd_iri(triple: tuple[Node, ...]) -> str | None:
    iris = (str(node) for node in triple if not isinstance(node, Literal | BNode))
    return next((iri for iri in iris if not ABSOLUTE_IRI.fullmatch(iri)), None)


def _term(node: Node) -> str:
    if isinstance(node, Literal):
        return LITERAL
    return f"{BLANK}{node}" if isinstance(node, BNode) else str(node)
