"""RDF in any of its syntaxes, read by rdflib."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from transkg.errors import InputError
from transkg.progress import notice
from transkg.sources.builder import GraphBuilder
from transkg.sources.files import kind
from transkg.sources.rdf.documents import SYNTAXES, read_document
from transkg.sources.rdf.lines import LINE_SUFFIXES, NotALineDump, read_dump
from transkg.sources.rdf.statements import Statements

SUFFIXES = LINE_SUFFIXES | set(SYNTAXES)

# Bad lines past both limits mean a wrong format, not a blemish.
BAD_LINES, BAD_SHARE = 100, 0.01


def read_rdf(path: Path, builder: GraphBuilder, facts: bool = True) -> int:
    """Add the file to `builder`, and return how many statements it has, good or bad.

    Without `facts`, as for an ontology, only its types and schema are taken.
    """
    if kind(path) in LINE_SUFFIXES:
        with suppress(NotALineDump), builder.all_or_nothing():
            return _add(path, read_dump(path), builder, facts)
    return _add(path, [read_document(path)], builder, facts)


def _add(path: Path, batches: Iterable[Statements], builder: GraphBuilder, facts: bool) -> int:
    scope = builder.schema.new_scope()
    good, bad, first = 0, 0, ""
    for batch in batches:
        if facts:
            builder.add_facts("all", batch.heads, batch.relations, batch.tails)
        else:
            batch.skipped["outside_triples_files"] += len(batch.heads)
        builder.add_types(batch.instances, batch.classes)
        for statement in batch.schema:
            builder.schema.add(*map(scope, statement))
        builder.notes.skipped.update(batch.skipped)
        for line, cause in batch.bad:
            where = f"{path.name}:{line}" if line else path.name
            builder.add_bad_line(where, cause)
            first = first or f"{where}: {cause}"
        good, bad = good + batch.good, bad + len(batch.bad)

    if bad and (not good or bad > max(BAD_LINES, BAD_SHARE * (good + bad))):
        raise InputError(
            f"{path}: {bad:,} of {good + bad:,} statements are bad. The first is {first}"
        )
    if bad:
        notice(f"Skipped {bad:,} bad of {good + bad:,} statements. The first is {first}")
    return good + bad
