"""Facts and types from TSV, CSV and Parquet tables. Labels are opaque text."""

import re
from collections import Counter
from pathlib import Path

from transkg.sources.builder import GraphBuilder
from transkg.sources.files import kind
from transkg.sources.tables.layouts import ENTITY_TYPES, FACTS, RELATION_TYPES, Layout, Table
from transkg.sources.tables.parquet import read_parquet
from transkg.sources.tables.text import read_delimited

SUFFIXES = {".tsv", ".csv", ".txt", ".tab", ".parquet"}

TRUTH = dict.fromkeys(["1", "+1", "1.0", "true"], True) | dict.fromkeys(
    ["-1", "−1", "-1.0", "0", "0.0", "false"], False
)


def read_table(path: Path, layout: Layout) -> Table:
    return (read_parquet if kind(path) == ".parquet" else read_delimited)(path, layout)


def read_facts(path: Path, builder: GraphBuilder, part: str = "all") -> None:
    """Rows labelled false become the false facts of valid and test; elsewhere they are skipped."""
    table = read_table(path, FACTS)
    if not table.headed and part in ("all", "train"):
        _refuse_unknown_header(table)
    facts, verdicts = table.columns[:3], table.columns[3:]
    if not verdicts:
        builder.add_facts(part, *facts)
        return

    truths = [TRUTH.get(verdict.strip().lower()) for verdict in verdicts[0]]
    if None in truths:
        row = truths.index(None)
        raise table.fault(
            row,
            f"the fourth column must be 1 or -1, got {verdicts[0][row]!r}. "
            "If it is something else, add a header that names head, relation and tail",
        )

    def labelled(wanted: bool) -> list[list[str]]:
        return [
            [x for x, truth in zip(column, truths, strict=True) if truth is wanted]
            for column in facts
        ]

    builder.add_facts(part, *labelled(True))
    if part in ("valid", "test") and False in truths:
        builder.add_facts(f"{part}_false", *labelled(False))
    else:
        builder.notes.skipped["labelled_false"] += truths.count(False)


def _refuse_unknown_header(table: Table) -> None:
    """Column names that we do not know would pass for a fact, but for standing alone in the graph."""
    heads, relations, tails = table.columns[:3]
    if len(heads) < 10 or not all(re.match(r"[^\W\d][\w .#-]*$", c[0]) for c in table.columns[:3]):
        return
    if relations.count(relations[0]) > 1:
        return
    uses = Counter(heads + tails)
    alone = [uses[head] == uses[tail] == 1 for head, tail in zip(heads, tails, strict=True)]
    if alone[0] and 2 * sum(alone) < len(alone):
        raise table.fault(
            0,
            f"{heads[0]!r}, {relations[0]!r} and {tails[0]!r} occur nowhere else, like a header. "
            "If it is one, name the columns head, relation and tail; if not, add that header above",
        )


def read_entity_types(path: Path, builder: GraphBuilder) -> None:
    entities, *columns = read_table(path, ENTITY_TYPES).columns
    pairs = [
        (e, name) for names in columns for e, name in zip(entities, names, strict=True) if name
    ]
    builder.add_types([entity for entity, _ in pairs], [name for _, name in pairs])


def read_relation_types(path: Path, builder: GraphBuilder) -> None:
    builder.add_signatures(*read_table(path, RELATION_TYPES).columns)
