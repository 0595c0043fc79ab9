"""The commands that ask a trained model."""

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
Facts = Annotated[Path, Argument(help="A table or an RDF file")]
Name = Annotated[str | None, Option(help="An id or a name")]
Count = Annotated[int, Option("-k", min=1, help="How many to list")]
LeftOut = Annotated[Known, Option(help="Which facts to leave out; `train` is for measuring")]
Output = Annotated[Format | None, Option("--format", help="Default: table on a terminal, else tsv")]


def _show(rows: "pd.DataFrame", output: Format | None) -> None:
    from transkg.cli.listing import show

    show(rows, output)


def predict(
    model: Folder,
    head: Name = None,
    relation: Name = None,
    tail: Name = None,
    k: Count = 10,
    known: LeftOut = Known.all,
    output: Output = None,
) -> None:
    """Give two of head, relation and tail, and get the best new answers for the third."""
    _show(transkg.load(model).predict(head, relation, tail, k, known.value), output)


def score(
    model: Folder,
    file: Facts,
    columns: Columns = None,
    encoding: Encoding = None,
    output: Output = None,
) -> None:
    """Give each triple in a file a score and a probability."""
    _show(transkg.load(model).assess(file, **reading(columns, None, encoding)), output)


def discover(
    model: Folder,
    k: Count = 100,
    per_relation: Annotated[int | None, Option(min=1, help="Default: a fifth of k, or 10")] = None,
    known: LeftOut = Known.all,
    output: Output = None,
) -> None:
    """List the most probable missing facts of the whole graph."""
    _show(transkg.load(model).discover(k, known.value, per_relation), output)


def audit(model: Folder, k: Count = 100, output: Output = None) -> None:
    """List stated facts that look wrong, with reasons."""
    _show(transkg.load(model).audit(k), output)


def similar(
    model: Folder,
    entity: str,
    k: Count = 10,
    type_: Annotated[str | None, Option("--type", help="List only entities of this type")] = None,
    output: Output = None,
) -> None:
    """List the entities whose vectors are most alike."""
    _show(transkg.load(model).similar(entity, k, type_), output)


def extend(
    model: Folder,
    file: Facts,
    out: Annotated[Path, Option(help="A new folder for the result")],
    nodes: Annotated[
        Path | None, Option(help="New entities' names, descriptions and types")
    ] = None,
    exact: Annotated[
        bool, Option("--exact", help="Take every cell as an id, even a near miss")
    ] = False,
    columns: Columns = None,
    node_columns: NodeColumns = None,
    encoding: Encoding = None,
) -> None:
    """Add new entities from their facts, without retraining the rest."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} already exists; name a new folder")
    old = transkg.load(model)
    grown = old.extend(file, nodes=nodes, exact=exact, **reading(columns, node_columns, encoding))
    grown.save(out)
    new = grown.entities[len(old.entities) :]
    print(f"Saved to {out}. New entities: {len(new):,} {new[:5]}")


def export(
    model: Folder,
    file: Annotated[Path, Argument(help="Ending in .parquet, .tsv, .npz or, for word2vec, .txt")],
) -> None:
    """Write the entities' vectors with their labels."""
    transkg.load(model).export(file)


COMMANDS: tuple[Any, ...] = (predict, score, discover, audit, similar, extend, export)
