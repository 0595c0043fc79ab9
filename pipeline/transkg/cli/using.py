"""The commands that query a trained model."""

import json
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import transkg
from transkg.cli.options import Columns, Encoding, NodeColumns, reading
from transkg.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Known = StrEnum("Known", ["all", "train", "none"])
Format = StrEnum("Format", ["table", "tsv", "json", "nt"])

Folder = Annotated[Path, Argument(metavar="MODEL", help="A folder such as models/geo/transet_plus")]
Triples = Annotated[Path, Argument(help="A table or an RDF file")]
Name = Annotated[str | None, Option(help="An id or a name")]
Count = Annotated[int, Option("-k", min=1, help="How many to list")]
Stated = Annotated[Known, Option(help="Which triples count as stated; `train` is for measuring")]
Relations = Annotated[
    list[str] | None, Option("--relation", help="Only this relation; can be repeated")
]
PerRelation = Annotated[int | None, Option(min=1, help="Default: a fifth of k, or 10")]
OfType = Annotated[str | None, Option("--type", help="List only entities of this type")]
SkipUnknown = Annotated[
    bool, Option("--skip-unknown", help="Leave out the rows that name something unknown")
]
Base = Annotated[str | None, Option(metavar="IRI", help="For --format nt: the ids' namespace")]
NewFolder = Annotated[Path, Option(help="A new folder for the result")]
Nodes = Annotated[Path | None, Option(help="New entities' names, descriptions and types")]
Exact = Annotated[bool, Option("--exact", help="Take every cell as an id, even a near miss")]
Output = Annotated[Format | None, Option("--format", help="Default: table on a terminal, else tsv")]
OwnModel = Annotated[
    str | None,
    Option(
        "--model", metavar="FILE.py:CLASS", help="Your own model's code, if the folder needs it"
    ),
]


def _load(folder: Path, model: str | None) -> Any:
    from transkg.processes import keep_freed_memory

    keep_freed_memory()
    return transkg.load(folder, model=model)


def _show(rows: pd.DataFrame, output: Format | None, base: str | None = None) -> None:
    from transkg.cli.listing import show

    show(rows, output, base)


def predict(
    folder: Folder,
    head: Name = None,
    relation: Name = None,
    tail: Name = None,
    queries: Annotated[
        Path | None, Option(help="A table whose rows each have one cell empty")
    ] = None,
    k: Count = 10,
    type_: OfType = None,
    known: Stated = Known.all,
    skip_unknown: SkipUnknown = False,
    columns: Columns = None,
    encoding: Encoding = None,
    output: Output = None,
    base: Base = None,
    model: OwnModel = None,
) -> None:
    """Give two of head, relation and tail, and get the most probable new answers for the third."""
    options = reading(columns, None, encoding) | {"queries": queries, "skip_unknown": skip_unknown}
    found = _load(folder, model).predict(
        head, relation, tail, k, known.value, type=type_, **options
    )
    _show(found, output, base)


def score(
    folder: Folder,
    file: Triples,
    known: Stated = Known.all,
    skip_unknown: SkipUnknown = False,
    columns: Columns = None,
    encoding: Encoding = None,
    output: Output = None,
    base: Base = None,
    model: OwnModel = None,
) -> None:
    """Give each triple in a file a score, a probability and a verdict."""
    options = reading(columns, None, encoding) | {
        "known": known.value,
        "skip_unknown": skip_unknown,
    }
    _show(_load(folder, model).assess(file, **options), output, base)


def discover(
    folder: Folder,
    k: Count = 100,
    relations: Relations = None,
    per_relation: PerRelation = None,
    exclude: Annotated[
        Path | None, Option(help="Triples not to list, such as rejected ones")
    ] = None,
    known: Stated = Known.all,
    columns: Columns = None,
    encoding: Encoding = None,
    output: Output = None,
    base: Base = None,
    model: OwnModel = None,
) -> None:
    """List the most probable missing triples of the whole graph."""
    options = reading(columns, None, encoding) | {"relations": relations, "exclude": exclude}
    _show(_load(folder, model).discover(k, known.value, per_relation, **options), output, base)


def audit(
    folder: Folder,
    k: Count = 100,
    relations: Relations = None,
    per_relation: PerRelation = None,
    output: Output = None,
    base: Base = None,
    model: OwnModel = None,
) -> None:
    """List stated triples that look wrong, with reasons and better values."""
    found = _load(folder, model).audit(k, relations=relations, per_relation=per_relation)
    _show(found, output, base)


def explain(
    folder: Folder,
    head: str,
    relation: str,
    tail: str,
    known: Stated = Known.all,
    output: Output = None,
    model: OwnModel = None,
) -> None:
    """Say what speaks for one triple, and what against it."""
    _show(_load(folder, model).explain(head, relation, tail, known.value), output)


def rules(
    folder: Folder, relations: Relations = None, output: Output = None, model: OwnModel = None
) -> None:
    """List the rules that the graph follows, with their confidence and support."""
    _show(_load(folder, model).rules(relations), output)


def evaluate(
    folder: Folder,
    file: Triples,
    relations: Relations = None,
    typed: Annotated[bool, Option("--typed", help="Rank among the slot's type only")] = False,
    skip_unknown: SkipUnknown = False,
    columns: Columns = None,
    encoding: Encoding = None,
    model: OwnModel = None,
) -> None:
    """Give the pipeline's metrics, as JSON, on triples that the model was not trained on."""
    options = reading(columns, None, encoding) | {"skip_unknown": skip_unknown}
    print(json.dumps(_load(folder, model).evaluate(file, relations, typed, **options), indent=2))


def similar(
    folder: Folder,
    entity: str,
    k: Count = 10,
    type_: OfType = None,
    output: Output = None,
    model: OwnModel = None,
) -> None:
    """List the entities whose vectors are most alike."""
    _show(_load(folder, model).similar(entity, k, type_), output)


def extend(
    folder: Folder,
    out: NewFolder,
    file: Annotated[
        Path | None, Argument(help="The new entities' triples, if they have any")
    ] = None,
    nodes: Nodes = None,
    exact: Exact = False,
    columns: Columns = None,
    node_columns: NodeColumns = None,
    encoding: Encoding = None,
    model: OwnModel = None,
) -> None:
    """Add new entities from their triples or descriptions, without retraining the rest."""
    options = reading(columns, node_columns, encoding) | {"nodes": nodes, "exact": exact}
    _save_changed(folder, model, out, lambda old: old.extend(file, **options))


def update(
    folder: Folder,
    out: NewFolder,
    add: Annotated[Path | None, Option(help="Triples to add; known ones are skipped")] = None,
    remove: Annotated[Path | None, Option(help="Triples to remove")] = None,
    nodes: Nodes = None,
    exact: Exact = False,
    columns: Columns = None,
    node_columns: NodeColumns = None,
    encoding: Encoding = None,
    model: OwnModel = None,
) -> None:
    """Go on training on all that the model knows, held-out triples included, with any changes."""
    options = reading(columns, node_columns, encoding) | {"nodes": nodes, "exact": exact}
    _save_changed(folder, model, out, lambda old: old.update(add, remove, **options))


def _save_changed(folder: Path, model: str | None, out: Path, change: Callable[[Any], Any]) -> None:
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} already exists; name a new folder")
    changed = change(old := _load(folder, model))
    changed.save(out)
    graphs = old.scorer.graph, changed.scorer.graph
    before, after = (len(graph.distinct(graph.known)) for graph in graphs)
    print(f"Saved to {out}, with {after:,} triples in place of {before:,}.")
    for kind in ("entities", "relations"):
        if new := getattr(changed, kind)[len(getattr(old, kind)) :]:
            print(f"New {kind}: {len(new):,} {new[:5]}")


def export(
    folder: Folder,
    file: Annotated[Path, Argument(help="Ending in .parquet, .tsv, .npz or, for word2vec, .txt")],
    model: OwnModel = None,
) -> None:
    """Write the entities' vectors with their labels."""
    _load(folder, model).export(file)


COMMANDS: tuple[Any, ...] = (
    predict,
    score,
    discover,
    audit,
    explain,
    rules,
    evaluate,
    similar,
    extend,
    update,
    export,
)
