"""The `transkg` command. Each command imports what it needs when called, so `--help` is at once."""

import sys

import typer

from transkg.cli import pipeline, using
from transkg.errors import InputError

app = typer.Typer(
    help="Knowledge-graph embeddings and trustworthy metrics. `dvc repro` runs the whole pipeline.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (pipeline.init, *using.COMMANDS, pipeline.sweep, pipeline.stage):
    app.command()(command)


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        print(f"transkg: {error}", file=sys.stderr)
        sys.exit(2)
