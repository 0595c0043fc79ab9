"""Runs side by side, as Markdown that also reads well in a terminal."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Runs = dict[str, dict[str, Any]]  # each run's metrics

MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")  # _ is harmless within a word
TEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
}


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The first column is set left, and the others right. Cells stay text."""
    header, *rows = ([MARKUP.sub(r"\\\g<0>", cell) for cell in row] for row in (header, *rows))
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]

    def line(cells: Sequence[str]) -> str:
        others = [cell.rjust(width) for cell, width in zip(cells[1:], widths[1:], strict=True)]
        return f"| {' | '.join([cells[0].ljust(widths[0]), *others])} |"

    return "\n".join(map(line, [header, rule, *rows]))


def latex(table: Table, caption: str) -> str:
    escapes = str.maketrans(TEX)
    header, *rows = (
        " & ".join(cell.translate(escapes) for cell in row) + r" \\"
        for row in (table.header, *table.rows)
    )
    return "\n".join(
        [
            rf"\begin{{table}}\centering\caption{{{caption.translate(escapes)}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}\toprule",
            rf"{header} \midrule",
            *rows,
            r"\bottomrule\end{tabular}\end{table}",
        ]
    )


def results_table(runs: Runs) -> Table:
    measured = next(iter(runs.values()))["filtered"]
    figures = {"MR": "mr", "MRR": "mrr"}
    figures |= {
        key.replace("hits_at_", "Hits@"): key for key in measured if key not in figures.values()
    }
    others = {
        "Unlinked MRR": ("unlinked", "mrr"),
        "Accuracy": ("classification", "accuracy"),
        "Valid MRR": ("valid", "mrr"),
    }
    rows = []
    for name, metrics in runs.items():
        rest = [_figure(metrics.get(group, {}), key) for group, key in others.values()]
        rows.append([name, *(_figure(metrics["filtered"], key) for key in figures.values()), *rest])
        for part in ("neighbourhood", "evidence"):
            if plain := metrics.get(f"without_{part}"):
                cells = [_figure(plain, key) for key in figures.values()]
                rows.append([f"{name}, no {part}", *cells, *[""] * len(rest)])
    return Table(["Model", *figures, *others], rows)


def category_table(runs: Runs) -> Table:
    groups = {name: metrics["hits_at_10_by_category"] for name, metrics in runs.items()}
    columns = [
        (side, kind) for side, kinds in next(iter(groups.values())).items() for kind in kinds
    ]
    rows = [
        [name, *(_figure(sides[side], kind) for side, kind in columns)]
        for name, sides in groups.items()
    ]
    return Table(["Model", *(f"{side} {kind}" for side, kind in columns)], rows)


def relation_table(samples: dict[str, Any]) -> Table:
    rows = [
        [found[0][0], f"{found[0][1]:,}", *(f"{mrr:.3f}" for *_, mrr in found)]
        for found in zip(*(each["relations"] for each in samples.values()), strict=True)
    ]
    return Table(["Relation", "Triples", *samples], rows)


def _figure(group: dict[str, float], key: str) -> str:
    if key not in group:
        return "-"
    return f"{group[key]:,.1f}" if key == "mr" else f"{group[key]:.3f}"
