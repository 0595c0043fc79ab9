"""A dataset's data.json, in words."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from transkg.report.tables import Table, markdown
from transkg.sources.notes import in_words


class Item(NamedTuple):
    """A bullet of the report. One with labels, which are the user's text, is nested under the last."""

    text: str
    labels: Sequence[str] = ()


def data_table(data: dict[str, Any]) -> Table:
    counts = ["triples", "entities", "relations", "types", "train", "valid", "test"]
    header = ["Domains and ranges" if name == "types" else name.capitalize() for name in counts]
    return Table(header, [[f"{data[name]:,}" for name in counts]])


def data_report(data: dict[str, Any]) -> str:
    """As Markdown."""
    items = [
        f"{'  ' if labels else ''}- {' and '.join(map(_code, labels))}{text}"
        for text, labels in data_items(data)
    ]
    return "\n".join([markdown(*data_table(data)), "", " ".join(advice(data)), "", *items])


def advice(data: dict[str, Any]) -> list[str]:
    """What the user should do about the data, the most urgent first."""
    leaked, clashes = data["valid_in_train"] + data["test_in_train"], data["type_clashes"]["facts"]
    cases = {
        f"Lines that could not be read: {data['bad_lines']:,}. Mend them; the first are in the "
        "details below.": data["bad_lines"],
        f"Triples of valid or test that are also in train: {leaked:,}. Remove them from one of the "
        "two, or the figures are too high.": leaked,
        f"Train already links the two entities of {data['linked_share']:.0%} of the test triples, "
        "which can give them away. Compare models by the unlinked MRR too.": data["linked_share"]
        > 0.1,
        f"Test triples with an entity or relation that train lacks: {data['test_unseen']:,}. "
        "They lower every model's figures.": data["test_unseen"],
        f"Triples that contradict a declared domain or range: {clashes:,}. Check the schema, and "
        "the list of transkg audit.": clashes,
        "No entity has a type. If you have types, give them as nodes or types in params.yaml, so "
        "that answers of the wrong kind can be ruled out.": not data["type_coverage"]["entities"],
    }
    return [text for text, applies in cases.items() if applies] or ["Nothing needs your attention."]


def data_items(data: dict[str, Any]) -> list[Item]:
    coverage, clashes, false = data["type_coverage"], data["type_clashes"], data["false_facts"]
    items: list[str | Item] = []
    if whole := data.get("sampled_from"):
        items += [
            f"A dense sample of {whole['triples']:,} triples and {whole['entities']:,} entities."
        ]
    skipped = in_words(data["skipped"])
    items += [
        f"Not counted as triples: {skipped or 'nothing'}.",
        f"Bad lines skipped: {data['bad_lines']:,}.",
        *(Item("", [line]) for line in data["first_bad_lines"]),
        *([f"Notices while reading: {len(data['notices']):,}."] if data["notices"] else []),
        *(Item("", [line]) for line in data["notices"]),
        f"Train already links the two entities of {data['linked_share']:.1%} of the test triples. "
        "The unlinked figures leave those out.",
        f"Relations that were split by entity pair: {len(data['grouped_relations']):,}.",
        f"Valid triples that are also in train: {data['valid_in_train']:,}.",
        f"Test triples that are also in train: {data['test_in_train']:,}. "
        f"With an entity or relation that train lacks: {data['test_unseen']:,}. "
        f"Repeated rows in train: {data['repeated_in_train']:,}.",
        f"False triples for classification, {false['origin']}: "
        f"{false['valid']:,} in valid and {false['test']:,} in test.",
        f"{coverage['entities']:.1%} of the entities have a type. "
        f"{coverage['facts_with_domain']:.1%} of the triples have a declared domain, "
        f"{coverage['facts_with_range']:.1%} a range, and {coverage['facts_with_both']:.1%} both.",
        f"Triples that contradict a declared type: {clashes['facts']:,} ({clashes['share']:.1%}).",
        *(Item(f": {each['facts']:,}", [each["name"]]) for each in clashes["worst"][:5]),
    ]
    for kind in ("twins", "inverses"):
        items.append(f"Relations that are {kind}: {data[kind]['count']:,}.")
        items += [_lookalike(each) for each in data[kind]["largest"][:5]]
    return [Item(each) if isinstance(each, str) else each for each in items]


def _lookalike(found: dict[str, Any]) -> Item:
    labels = list(dict(zip(found["relations"], found["names"], strict=True)).values())
    symmetric = " and itself (symmetric)" if len(labels) == 1 else ""
    return Item(f"{symmetric}: {found['pairs']:,} pairs, {found['share']:.0%}", labels)


def _code(text: str) -> str:
    """A user's text as a code span, fenced by more backticks than it holds, so that it stays text."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {' '.join(text.splitlines())} {fence}"
