"""Dumps with one statement a line, through rdflib's streaming parser on all cores."""

import codecs
import os
import re
import weakref
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import chain, islice
from pathlib import Path
from typing import Any

from rdflib.exceptions import ParserError
from rdflib.plugins.parsers.nquads import NQuadsParser
from rdflib.plugins.parsers.ntriples import r_literal, unquote

from transkg.processes import end_with
from transkg.progress import bar
from transkg.sources.files import LONGEST_LINE, kind, opened, too_long
from transkg.sources.rdf.documents import begins_turtle
from transkg.sources.rdf.statements import ABSOLUTE_IRI, LITERAL, TEXTS, Statements
from transkg.sources.rdf.suffixes import QUAD_SUFFIXES

CHUNK_BYTES = 2**21

PLAIN_IRI = re.compile(f"<({ABSOLUTE_IRI.pattern})>")
THREE_IRIS = re.compile(rf"{PLAIN_IRI.pattern} {PLAIN_IRI.pattern} {PLAIN_IRI.pattern} \.")
ANY_IRI = re.compile("<([^>]*)>")
BLANK_NODE = re.compile(r"_:[\w:][\w:.\-·̀-ͯ‿⁀]*(?<!\.)")


class NotALineDump(Exception):
    """A .ttl file uses more of Turtle than N-Triples has."""


class LineParser(NQuadsParser):
    """rdflib's line grammar, with terms left as text.

    That spares making its term objects, and admits the no-break space in an IRI.
    Its N-Quads parser serves triples too, since only that one takes terms without spaces between.
    """

    line: str

    def __init__(self, quads: bool) -> None:
        self.quads, self.statements = quads, Statements()
        # rdflib adds to sink.default_context or sink.get_context(name). A plain reference to itself
        # would keep each chunk's statements in memory until the garbage collector next ran.
        self.sink: Any = weakref.proxy(self)
        self.default_context = self.default_graph = self.sink  # rdflib is renaming it

    def get_context(self, name: str) -> Any:
        if not self.quads:
            raise ParserError("a fourth term, as in N-Quads (.nq)")
        return self

    def add(self, statement: tuple[str, str, str]) -> None:
        if statement[2] == LITERAL and statement[1] in TEXTS:
            text, language, _ = self.last_literal.groups()
            self.statements.add_text(*statement[:2], unquote(text), language)
        self.statements.add(statement)

    def uriref(self) -> Any:
        if plain := PLAIN_IRI.match(self.line):
            self.line = self.line[plain.end() :]
            return plain[1]
        if not self.peek("<"):
            return False
        iri = unquote(self.eat(ANY_IRI)[1])
        if not ABSOLUTE_IRI.fullmatch(iri):
            raise ParserError("an IRI that is relative or holds a space, quote or the like")
        return iri

    def nodeid(self, bnode_context: Any = None) -> Any:
        return self.peek("_") and self.eat(BLANK_NODE)[0]

    def literal(self) -> Any:
        if not self.peek('"'):
            return False
        self.last_literal = self.eat(r_literal)
        return LITERAL


def read_dump(path: Path) -> Iterator[Statements]:
    """The file's statements, a batch at a time and in order."""
    lines = 0
    with bar(path.name, None, " lines") as progress:
        for batch, length in _parsed(_chunks(path), kind(path)):
            batch.bad = [(lines + line, cause) for line, cause in batch.bad]
            lines += length
            progress.update(length)
            yield batch


def _chunks(path: Path) -> Iterator[bytes]:
    with opened(path) as file:
        while chunk := file.read(CHUNK_BYTES):
            rest = file.readline(LONGEST_LINE)
            if len(rest) == LONGEST_LINE:
                raise too_long(str(path))
            yield chunk + rest


def _parsed(chunks: Iterator[bytes], suffix: str) -> Iterator[tuple[Statements, int]]:
    first = list(islice(chunks, 2))
    if len(first) < 2:  # not worth starting processes
        yield from (parse_chunk(chunk, suffix) for chunk in first)
        return
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    workers = min(cores, 16)  # one process feeds and drains them, and keeps up with no more
    with ProcessPoolExecutor(workers, initializer=end_with, initargs=(os.getpid(),)) as pool:
        # Not pool.map, which would read the whole file into memory first.
        waiting: deque[Future[tuple[Statements, int]]] = deque()
        for chunk in chain(first, chunks):
            waiting.append(pool.submit(parse_chunk, chunk, suffix))
            if len(waiting) > 2 * workers:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def parse_chunk(chunk: bytes, suffix: str) -> tuple[Statements, int]:
    parser, lines = LineParser(quads=suffix in QUAD_SUFFIXES), chunk.splitlines()
    statements = parser.statements
    for number, line in enumerate(lines, 1):
        try:
            parser.line = line.removeprefix(codecs.BOM_UTF8).decode()
            if plain := THREE_IRIS.fullmatch(parser.line):  # as nearly all lines of a dump are
                statements.add(plain.groups())  # type: ignore[arg-type]
            else:
                parser.parseline()
        except (ParserError, ValueError, OverflowError) as error:
            statements.bad.append((number, _cause(error, line)))
    if suffix == ".ttl" and begins_turtle(lines, [number - 1 for number, _ in statements.bad]):
        raise NotALineDump
    return statements, len(lines)


def _cause(error: Exception, line: bytes) -> str:
    if isinstance(error, UnicodeDecodeError):
        cause = "not UTF-8"
    elif b"<<" in line:
        cause = "RDF-star, which rdflib does not read"
    else:
        cause = "not a whole statement" if str(error).startswith("Failed to eat") else str(error)
    return f"{cause}: {line[:120].decode(errors='replace')!r}"
