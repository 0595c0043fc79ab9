"""Facts and types from TSV, CSV and Parquet tables. Labels are opaque text."""

from pathlib import Path

from transkg.sources.builder import GraphBuilder
from transkg.sources.files import kind
from transkg.sources.tables import doubts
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
        doubts.refuse_unknown_header(table)
    doubts.refuse_unnamed_labels(table)
    if kind(path) != ".parquet":  # whose labels nobody typed
        doubts.refuse_stray_spaces(table, table.columns[0:3:2], builder.entities.ids)
        doubts.refuse_stray_spaces(table, table.columns[1:2], builder.relations.ids)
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
            "If it is something else, name the columns head, relation and tail, and it anything but label",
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


def read_entity_types(path: Path, builder: GraphBuilder) -> None:
    entities, *columns = read_table(path, ENTITY_TYPES).columns
    pairs = [
        (e, name) for names in columns for e, name in zip(entities, names, strict=True) if name
    ]
    builder.add_types([entity for entity, _ in pairs], [name for _, name in pairs])


def read_relation_types(path: Path, builder: GraphBuilder) -> None:
    builder.add_signatures(*read_table(path, RELATION_TYPES).columns)
