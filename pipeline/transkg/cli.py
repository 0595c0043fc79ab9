"""The `transkg` command. Each stage is imported when called, so none waits for another's libraries."""

import sys
from enum import StrEnum
from importlib import import_module
from inspect import signature
from typing import Annotated

import typer

from transkg.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

Stage = StrEnum("Stage", ["configure", "extract", "split", "train", "evaluate", "report"])


@app.callback()
def transkg() -> None:
    """Knowledge-graph embeddings and trustworthy metrics. `dvc repro` runs the whole pipeline."""


@app.command()
def stage(
    name: Stage,
    names: Annotated[list[str] | None, typer.Argument(metavar="[DATASET] [MODEL]")] = None,
) -> None:
    """Run one stage of dvc.yaml in the current folder, without DVC."""
    run = import_module(f"transkg.stages.{name}").run
    wanted = ["DATASET", "MODEL"][: len(signature(run).parameters)]
    if len(names or ()) != len(wanted):
        raise InputError(f"usage: transkg stage {' '.join([name, *wanted])}")
    run(*names or ())


def main() -> None:
    try:
        app()
    except InputError as error:
        print(f"transkg: {error}", file=sys.stderr)
        sys.exit(2)
