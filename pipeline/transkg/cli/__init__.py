"""The `transkg` command. Each command imports what it needs when called, so `--help` is at once."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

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


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"transkg {version('transkg')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """The options that come before a command."""


def main() -> None:
    # Collecting torch's million objects as they are imported, and freeing them at the exit, would
    # each cost half a second. The handler that is registered first runs last.
    gc.set_threshold(500_000)
    atexit.register(lambda: _leave(status))
    status = 1
    try:
        run()
    except SystemExit as ended:
        status = ended.code if isinstance(ended.code, int) else int(bool(ended.code))
        raise


def _leave(status: int) -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe may lack some letters of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (InputError, OSError) as error:
        _fail(str(error))
    except Exception as error:
        if not type(error).__name__.endswith("MemoryError"):  # torch's is no MemoryError
            raise
        _fail(f"out of memory. {str(error).partition('. GPU')[0]}".strip())


def _fail(message: str) -> None:
    print(f"transkg: {message}", file=sys.stderr)
    sys.exit(2)
