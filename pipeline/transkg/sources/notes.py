"""What reading met that is not in the graph: for the data report, and for `init` to show."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from transkg.progress import notice

LOCATED_BAD_LINES, EXAMPLES = 20, 3

SKIPPED = {
    "literals": "literal values",
    "blank_nodes": "statements with a blank node",
    "schema": "schema statements",
    "types": "rdf:type statements, kept as types",
    "types_without_facts": "types of entities that are in no triple",
    "names_without_facts": "names of entities that are in no triple",
    "signatures_without_facts": "domains and ranges of relations that are in no triple",
    "repeated": "repeated triples",
    "labelled_false": "rows labelled false or negated, outside valid and test",
    "commented_out": "rows that are commented out",
    "outside_triples_files": "other statements of `ontology`, `nodes` and `types` files",
}


def in_words(skipped: Mapping[str, int]) -> str:
    return "; ".join(f"{count:,} {SKIPPED[reason]}" for reason, count in skipped.items() if count)


class Reading(NamedTuple):
    """How one file was read."""

    source: str
    columns: Mapping[str, str | int]  # each role's column; none for RDF
    examples: list[tuple[str, ...]]  # its first rows
    counts: Mapping[str, int]  # by what is counted, such as "triples"


@dataclass
class Notes:
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    bad_lines: int = 0
    first_bad_lines: list[str] = field(default_factory=list)  # "file:line: cause"
    notices: list[str] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    unused_columns: set[str | int] = field(default_factory=set)

    def tell(self, message: str) -> None:
        """Print it now, and keep it for the data report."""
        self.notices.append(message)
        notice(message)

    def add_bad_line(self, where: str, cause: str) -> None:
        self.bad_lines += 1
        if len(self.first_bad_lines) < LOCATED_BAD_LINES:
            self.first_bad_lines.append(f"{where}: {cause}")

    def add_unused(self, source: str, titles: Iterable[str | int]) -> None:
        """Each column is named once, however many of the source's tables have it."""
        if new := [title for title in titles if title not in self.unused_columns]:
            self.unused_columns.update(new)
            subject = "column {} is" if len(new) == 1 else "columns {} are"
            self.tell(f"{source}: the {subject.format(', '.join(map(repr, new)))} not used.")

    def report(self) -> dict[str, Any]:
        return {
            "bad_lines": self.bad_lines,
            "first_bad_lines": self.first_bad_lines,
            "skipped": dict(sorted((+self.skipped).items())),
            "notices": self.notices,
        }
