"""The commands that make and run a project."""

import shlex
from enum import StrEnum
from importlib import import_module
from importlib.util import find_spec
from inspect import signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from transkg.cli.options import Columns, Encoding, NodeColumns, reading
from transkg.errors import InputError

Stage = StrEnum("Stage", "configure extract split train evaluate summarise report")


def init(
    folder: Annotated[Path, Argument(metavar="DIR")],
    name: Annotated[str, Option(help="Of the dataset")] = "mine",
    triples: Annotated[list[Path] | None, Option(help="A table or RDF file of triples")] = None,
    nodes: Annotated[list[Path] | None, Option(help="Names, descriptions and types")] = None,
    ontology: Annotated[list[Path] | None, Option(help="Domains, ranges and subclasses")] = None,
    types: Annotated[list[Path] | None, Option(help="The entities' types")] = None,
    splits: Annotated[Path | None, Option(help="A folder with train, valid and test")] = None,
    columns: Columns = None,
    node_columns: NodeColumns = None,
    encoding: Encoding = None,
    models: Annotated[
        str | None, Option(metavar="A,B", help="The models to train, in place of the default ones")
    ] = None,
) -> None:
    """Make a git and DVC project for your data; with none, for the built-in `geo`."""
    from transkg.project import create

    given = {
        "triples": triples,
        "nodes": nodes,
        "ontology": ontology,
        "types": types,
        "splits": splits,
    }
    source: dict[str, Any] = {key: value for key, value in given.items() if value}
    source |= reading(columns, node_columns, encoding)
    create(folder, name, source, None if models is None else models.replace(",", " ").split())
    change = f"cd {shlex.quote(str(folder))} && " * (folder != Path())
    print(f"Next: {change}dvc repro")


def stage(
    name: Stage,
    names: Annotated[list[str] | None, Argument(metavar="[DATASET] [MODEL]")] = None,
) -> None:
    """Run one stage of dvc.yaml in the current folder, without DVC."""
    from transkg.cli.stage_server import in_a_worker
    from transkg.processes import dvc_process, end_with
    from transkg.settings.names import check_name

    request = [name.value, *(names or ())]
    if dvc := dvc_process():
        end_with(dvc)
        request = in_a_worker(request, dvc)
    which, *arguments = request
    run = import_module(f"transkg.stages.{which}").run
    wanted = ["DATASET", "MODEL"][: len(signature(run).parameters)]
    if len(arguments) != len(wanted):
        raise InputError(f"usage: transkg stage {' '.join([which, *wanted])}")
    for kind, given in zip(("dataset", "run"), arguments, strict=False):
        check_name(given, given, kind)
    run(*arguments)


def sweep(
    space: Annotated[
        str, Argument(help="A YAML file of settings; or a paper's grid: transet, transrft")
    ],
    dataset: Annotated[str, Option(help="Built in, or from `sources` in params.yaml")],
    model: Annotated[str, Option(help="A model, or a variant from params.yaml")],
    trials: Annotated[
        int | None, Option(min=1, help="Let TPE choose so many; default: the whole grid")
    ] = None,
    prune: Annotated[bool, Option(help="Stop trials that trail the median")] = True,
    workers: Annotated[
        int | None, Option(min=1, help="Local trials at once; default: one per core")
    ] = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the trials on this Ray cluster")
    ] = None,
    gpus: Annotated[
        float | None, Option(min=0, max=1, help="With --ray, a trial's share of a GPU")
    ] = None,
) -> None:
    """Search settings on valid. Run it again to go on where it stopped."""
    extra, needed = (
        ("ray", ["optuna", "matplotlib", "ray"]) if ray else ("sweep", ["optuna", "matplotlib"])
    )
    if missing := next((name for name in needed if not find_spec(name)), None):
        raise InputError(
            f"sweep needs {missing}. In transkg's checkout, run: pip install '.[{extra}]'"
        )
    if (ray and workers) or (not ray and gpus is not None):
        raise InputError("--workers is for a local sweep, and --gpus for one with --ray")
    from transkg.sweep.project import sweep

    sweep(space, dataset, model, trials, prune, workers, ray, gpus)
