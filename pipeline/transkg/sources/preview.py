"""How each file was read, in words, so that a misreading shows before any training."""

from collections.abc import Iterator
from pathlib import Path

from transkg.graph.graph import Graph
from transkg.graph.labels import printable
from transkg.settings.data import SourceSettings
from transkg.sources.files import UNPACKERS
from transkg.sources.notes import Notes, in_words

QUICK_TO_READ = 300e6  # bytes of text, which take some ten seconds
USUAL_PACKING = 10


def is_quick_to_read(source: SourceSettings) -> bool:
    files = [*map(Path, source.triples + source.nodes + source.types + source.ontology)]
    files += Path(source.splits).iterdir() if source.splits else []
    sizes = (
        file.stat().st_size * (USUAL_PACKING if file.suffix.lower() in UNPACKERS else 1)
        for file in files
    )
    return sum(sizes) < QUICK_TO_READ


def preview(graph: Graph, notes: Notes) -> str:
    return "\n".join(map(printable, _lines(graph, notes)))


def _lines(graph: Graph, notes: Notes) -> Iterator[str]:
    for source, columns, examples, counts in notes.readings:
        yield f"{source}: {', '.join(f'{n:,} {what}' for what, n in counts.items() if n) or 'empty'}"
        if columns:
            yield f"  columns: {', '.join(f'{role} = {title}' for role, title in columns.items())}"
        yield from (f"    {'  |  '.join(cell[:80] for cell in row)}" for row in examples)
    triples = sum(len(each) for name, each in graph.splits.items() if not name.endswith("_false"))
    named = sum(bool(text.name) for text in graph.vocabulary.texts.get("entities", {}).values())
    yield (
        f"In all: {triples:,} triples, {len(graph.entities):,} entities ({named:,} with a name), "
        f"{len(graph.relations):,} relations and {len(graph.types) - 1:,} types."
    )
    if skipped := in_words(notes.skipped):
        yield f"Not counted as triples: {skipped}."
