"""The commands that query a trained model."""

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
LeftOut = Annotated[Known, Option(help="Which triples to leave out; `train` is for measuring")]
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


def _show(rows: "pd.DataFrame", output: Format | None) -> None:
    from transkg.cli.listing import show

    show(rows, output)


def predict(
    folder: Folder,
    head: Name = None,
    relation: Name = None,
    tail: Name = None,
    k: Count = 10,
    known: LeftOut = Known.all,
    output: Output = None,
    model: OwnModel = None,
) -> None:
    """Give two of head, relation and tail, and get the best new answers for the third."""
    _show(_load(folder, model).predict(head, relation, tail, k, known.value), output)


def score(
    folder: Folder,
    file: Triples,
    columns: Columns = None,
    encoding: Encoding = None,
    output: Output = None,
    model: OwnModel = None,
) -> None:
    """Give each triple in a file a score and a probability."""
    _show(_load(folder, model).assess(file, **reading(columns, None, encoding)), output)


def discover(
    folder: Folder,
    k: Count = 100,
    per_relation: Annotated[int | None, Option(min=1, help="Default: a fifth of k, or 10")] = None,
    known: LeftOut = Known.all,
    output: Output = None,
    model: OwnModel = None,
) -> None:
    """List the most probable missing triples of the whole graph."""
    _show(_load(folder, model).discover(k, known.value, per_relation), output)


def audit(folder: Folder, k: Count = 100, output: Output = None, model: OwnModel = None) -> None:
    """List stated triples that look wrong, with reasons."""
    _show(_load(folder, model).audit(k), output)


def similar(
    folder: Folder,
    entity: str,
    k: Count = 10,
    type_: Annotated[str | None, Option("--type", help="List only entities of this type")] = None,
    output: Output = None,
    model: OwnModel = None,
) -> None:
    """List the entities whose vectors are most alike."""
    _show(_load(folder, model).similar(entity, k, type_), output)


def extend(
    folder: Folder,
    out: Annotated[Path, Option(help="A new folder for the result")],
    file: Annotated[
        Path | None, Argument(help="The new entities' triples, if they have any")
    ] = None,
    nodes: Annotated[
        Path | None, Option(help="New entities' names, descriptions and types")
    ] = None,
    exact: Annotated[
        bool, Option("--exact", help="Take every cell as an id, even a near miss")
    ] = False,
    columns: Columns = None,
    node_columns: NodeColumns = None,
    encoding: Encoding = None,
    model: OwnModel = None,
) -> None:
    """Add new entities from their triples or descriptions, without retraining the rest."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} already exists; name a new folder")
    old = _load(folder, model)
    grown = old.extend(file, nodes=nodes, exact=exact, **reading(columns, node_columns, encoding))
    grown.save(out)
    new = grown.entities[len(old.entities) :]
    print(f"Saved to {out}. New entities: {len(new):,} {new[:5]}")


def export(
    folder: Folder,
    file: Annotated[Path, Argument(help="Ending in .parquet, .tsv, .npz or, for word2vec, .txt")],
    model: OwnModel = None,
) -> None:
    """Write the entities' vectors with their labels."""
    _load(folder, model).export(file)


COMMANDS: tuple[Any, ...] = (predict, score, discover, audit, similar, extend, export)
