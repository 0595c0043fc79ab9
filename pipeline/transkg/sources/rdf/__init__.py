"""RDF in any of its syntaxes. rdflib parses it, and is imported only when a file needs it."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from transkg.errors import InputError
from transkg.graph.labels import OWN_NAMESPACE
from transkg.sources.builder import GraphBuilder
from transkg.sources.files import kind
from transkg.sources.notes import EXAMPLES, Reading
from transkg.sources.rdf.statements import Statements
from transkg.sources.rdf.suffixes import LINE_SUFFIXES, SYNTAXES

SUFFIXES = LINE_SUFFIXES | set(SYNTAXES)

# More bad statements than this mean a wrong format, not a blemish.
BAD_SHARE, FEW_BAD, FEW_BAD_SHARE = 0.01, 100, 1 / 3


def read_rdf(path: Path, builder: GraphBuilder, split: str | None = "all") -> int:
    """Add the file to `builder`, and return how many statements it has, good or bad.

    With no `split`, as for an ontology, only its types, names and schema are taken.
    """
    from transkg.sources.rdf.documents import read_document
    from transkg.sources.rdf.lines import NotALineDump, read_dump

    if kind(path) in LINE_SUFFIXES:
        with suppress(NotALineDump), builder.all_or_nothing():
            return add_statements(path, read_dump(path), builder, split)
    return add_statements(path, [read_document(path)], builder, split)


def add_statements(
    source: Path | str,
    batches: Iterable[Statements],
    builder: GraphBuilder,
    split: str | None,
    columns: Mapping[str, str | int] | None = None,
) -> int:
    scope, notes, name = builder.schema.new_scope(), builder.notes, Path(source).name
    good, bad, triples, first_bad, examples = 0, 0, 0, "", list[tuple[str, ...]]()
    for batch in batches:
        if split:
            builder.add_triples(split, *batch.triples)
            examples += islice(zip(*batch.triples, strict=True), EXAMPLES - len(examples))
            triples += len(batch.heads)
            builder.may_hold_our_iris |= batch.has_namespace(OWN_NAMESPACE)
        else:
            batch.skipped["outside_triples_files"] += len(batch.heads)
        builder.add_types(batch.instances, batch.classes)
        for text_field, offers in batch.texts.items():
            builder.texts.add(text_field, offers)
        for statement in batch.schema:
            builder.schema.add(*map(scope, statement))
        notes.skipped.update(batch.skipped)
        for line, cause in batch.bad:
            where = f"{name}:{line}" if line else name
            notes.add_bad_line(where, cause)
            first_bad = first_bad or f"{where}: {cause}"
        good, bad = good + batch.good, bad + len(batch.bad)

    total = good + bad
    if bad > total * (FEW_BAD_SHARE if bad <= FEW_BAD else BAD_SHARE):
        raise InputError(
            f"{source}: {bad:,} of {total:,} statements are bad. The first is {first_bad}"
        )
    if bad:
        notes.tell(f"Skipped {bad:,} bad of {total:,} statements. The first is {first_bad}")
    counts = {"statements": total, "triples between entities": triples}
    notes.readings.append(Reading(name, columns or {}, examples, counts))
    return total
