"""A dataset's data.json, in words."""

import re
from typing import Any

from transkg.report.tables import markdown

SKIPPED = {
    "literals": "literal values",
    "blank_nodes": "statements with a blank node",
    "schema": "schema statements",
    "types": "rdf:type statements, kept as types",
    "types_without_facts": "types of entities that are in no fact",
    "signatures_without_facts": "signatures of relations that are in no fact",
    "repeated": "repeated facts",
    "labelled_false": "rows labelled false outside valid and test",
    "outside_triples_files": "other statements of `ontology` and `types` files",
}


def data_report(data: dict[str, Any]) -> str:
    counts = ["triples", "entities", "relations", "types", "train", "valid", "test"]
    coverage, clashes, false = data["type_coverage"], data["type_clashes"], data["false_facts"]
    items = []
    if whole := data.get("sampled_from"):
        items += [
            f"- A dense sample of {whole['triples']:,} facts and {whole['entities']:,} entities."
        ]
    skipped = "; ".join(f"{count:,} {SKIPPED[reason]}" for reason, count in data["skipped"].items())
    items += [
        f"- Not counted as facts: {skipped or 'nothing'}.",
        f"- Bad lines skipped: {data['bad_lines']:,}.",
        *(f"  - {_code(line)}" for line in data["first_bad_lines"]),
        f"- Train already links the two entities of {data['linked_share']:.1%} of the test facts. "
        "The `unlinked` figures leave those out.",
        f"- Test facts that are also in train: {data['test_in_train']:,}. "
        f"With an entity or relation that train lacks: {data['test_unseen']:,}. "
        f"Repeated rows in train: {data['repeated_in_train']:,}.",
        f"- False facts for classification, {false['origin']}: "
        f"{false['valid']:,} in valid and {false['test']:,} in test.",
        f"- {coverage['entities']:.1%} of the entities have a type. "
        f"{coverage['facts_with_domain']:.1%} of the facts have a declared domain, "
        f"{coverage['facts_with_range']:.1%} a range, and {coverage['facts_with_both']:.1%} both.",
        f"- Facts that contradict a declared type: {clashes['facts']:,} ({clashes['share']:.1%}).",
        *(f"  - {_code(each['relation'])}: {each['facts']:,}" for each in clashes["worst"][:5]),
    ]
    for kind in ("twins", "inverses"):
        items.append(f"- Relations that are {kind}: {data[kind]['count']:,}.")
        items += [_lookalike(each) for each in data[kind]["largest"][:5]]
    table = markdown(
        [name.capitalize() for name in counts], [[f"{data[name]:,}" for name in counts]]
    )
    return "\n".join([table, "", *items])


def _lookalike(found: dict[str, Any]) -> str:
    first, second = found["relations"]
    other = "itself (symmetric)" if first == second else _code(second)
    return f"  - {_code(first)} and {other}: {found['pairs']:,} pairs, {found['share']:.0%}"


def _code(text: str) -> str:
    """A user's text as a code span, fenced by more backticks than it holds, so that it stays text."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {' '.join(text.splitlines())} {fence}"
