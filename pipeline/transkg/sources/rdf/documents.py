"""Turtle, RDF/XML and JSON-LD: syntaxes that rdflib must parse as a whole."""

import logging
import re
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any

import rdflib
from rdflib.plugins.stores.memory import Memory
from rdflib.term import Literal, Node, URIRef

from transkg.errors import InputError
from transkg.sources.files import check_expansion, kind, opened, read_text
from transkg.sources.rdf.guards import SPACE, check_xml, checked_json
from transkg.sources.rdf.statements import ABSOLUTE_IRI, LITERAL, TEXTS, Statements
from transkg.sources.rdf.suffixes import SYNTAXES
from transkg.sources.schema import BLANK

BASE = "file:///"  # for relative IRIs. The file's own address would tie labels to one machine.
RDF_STAR = re.compile(rb"(?<!\S)(<<[\s(<:\w]|\{\|)")

# It warns of every ill-typed literal and odd IRI. The first are unused, the second are counted.
logging.getLogger("rdflib.term").setLevel(logging.ERROR)


def read_document(path: Path) -> Statements:
    syntax, content = SYNTAXES[kind(path)], b""
    try:
        syntax, content = _content(path)
        triples = _parse(content, syntax, BASE, path)
    except InputError, MemoryError:
        raise
    except RecursionError:
        raise InputError(f"{path}: it nests too deeply; the limit is about 150 levels") from None
    except Exception as error:  # rdflib's parsers share no error class
        cause = " ".join(str(error).split())[:300]
        if syntax not in ("xml", "json-ld") and (star := RDF_STAR.search(content)):
            line = content.count(b"\n", 0, star.start()) + 1
            raise InputError(
                f"{path}:{line}: uses RDF-star, which rdflib does not read. Export it without the "
                "statements about statements, or as N-Triples, where they are skipped"
            ) from None
        raise InputError(f"{path}: not valid {syntax}: {cause}") from None

    if syntax == "json-ld" and not triples:
        raise InputError(f"{path}: is JSON, but holds no JSON-LD statement. {_what_json(content)}")
    statements = Statements()
    for triple in sorted(triples, key=lambda triple: tuple(map(str, triple))):
        if odd := _odd_iri(triple):
            statements.bad.append((0, f"an IRI that holds a space, quote or the like: {odd!r}"))
        else:
            statements.add((_term(triple[0]), _term(triple[1]), _term(triple[2])))
            if isinstance(value := triple[2], Literal) and (predicate := str(triple[1])) in TEXTS:
                text = value.replace(SPACE, " ") if syntax == "json-ld" else value
                statements.add_text(_term(triple[0]), predicate, str(text), value.language)
    statements.bad.sort()  # blank nodes change their order from run to run
    return statements


def _what_json(content: bytes) -> str:
    if b'"bindings"' in content:
        return "It looks like the results of a SPARQL query: save them as TSV instead"
    return "Save its triples as a table, such as TSV or Parquet"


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
                triples = _parse(b"\n".join(lines[start : end + 1]), "turtle", base, Path())
            except Exception:
                continue
            if not any(_odd_iri(t) or "stray:" in repr(t) for t in triples):
                return True
    return False


def _content(path: Path) -> tuple[str, bytes]:
    syntax = SYNTAXES[kind(path)]
    if syntax == "xml":  # declares its own encoding
        with opened(path) as file:
            content = file.read()
        if not re.match(rb"(?i)(\xef\xbb\xbf)?\s*(#|@|prefix|base|<\w+://)", content):
            check_xml(path, content)
            return syntax, content
        syntax = "turtle"  # editors save either syntax as .owl
    text = read_text(path, longest=-1)  # a document may be all one line
    return syntax, (checked_json(path, text) if syntax == "json-ld" else text).encode()


class _Triples(Memory):
    """Keeps the distinct triples of every graph in a document, and none of rdflib's indexes."""

    def __init__(self, check_size: Callable[[int], None]) -> None:
        super().__init__()
        self.found: set[Any] = set()
        self.size, self.check_size = 0, check_size

    def add(self, triple: Any, context: Any, quoted: bool = False) -> None:
        if not quoted:  # a statement within an N3 formula is not asserted
            self.found.add(triple)
        self.size += sum(map(len, triple))  # a long prefix counts each time that it is used
        self.check_size(self.size)


def _parse(content: bytes, syntax: str, base: str, path: Path) -> set[Any]:
    triples = _Triples(lambda size: check_expansion(path, size, len(content)))
    rdflib.Graph(triples).parse(BytesIO(content), format=syntax, publicID=base)
    return triples.found


def _odd_iri(triple: tuple[Node, ...]) -> str | None:
    iris = (str(node) for node in triple if isinstance(node, URIRef))
    return next((iri for iri in iris if not ABSOLUTE_IRI.fullmatch(iri)), None)


def _term(node: Node) -> str:
    if isinstance(node, Literal):
        return LITERAL
    return str(node) if isinstance(node, URIRef) else f"{BLANK}{node}"
