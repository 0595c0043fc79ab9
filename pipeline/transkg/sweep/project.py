"""A sweep in a project: its data and other settings are those that the pipeline would use."""

import hashlib
import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from filelock import FileLock, Timeout

from transkg.devices import pick_device
from transkg.errors import InputError
from transkg.graph.graph import Graph
from transkg.graph.split import split
from transkg.graph.vocabulary import Vocabulary
from transkg.settings.params import Params, read_params
from transkg.settings.parts import model_class
from transkg.settings.resolve import run_settings
from transkg.settings.run import RunSettings
from transkg.sources.dataset import read_dataset
from transkg.stages.fingerprints import code_hash, part_modules
from transkg.sweep.outcome import best_first, command, summary, write_outcome
from transkg.sweep.search import search
from transkg.sweep.space import read_space
from transkg.sweep.workers import local_workers, ray_workers
from transkg.training.memory import capacity, needs
from transkg.writing import whole, write_text

PARAMS, SWEEPS = Path("params.yaml"), Path("sweeps")


def sweep(
    space_name: str,
    dataset: str,
    run: str,
    trials: int | None,
    prune: bool,
    workers: int | None,
    ray: str | None,
    gpus: float | None,
) -> None:
    if "." in dataset + run:
        raise InputError(
            "`dvc exp run -S` cannot reach a name with a dot; rename the dataset or run"
        )
    listed, params = read_params(PARAMS), read_params(PARAMS, datasets=[dataset], models=[run])
    base, settings = params.values[dataset, run], params.runs[dataset, run]
    space = read_space(space_name, base)
    with suppress(InputError):  # the fixed values may be valid only together with a point
        settings = run_settings(base | space.fixed)
    if trials is None:
        space.grid()  # to refuse it, if need be, before the data is read
    graph = _training_data(params, dataset)

    # Trials of other settings, data or code are never mixed: those get another folder.
    code = code_hash("transkg.sweep.trial", *part_modules(settings))
    digest = hashlib.sha256(json.dumps([base | {"device": ""}, repr(space), prune, code]).encode())
    for array in (*graph.splits.values(), graph.slots, graph.entity_types, graph.subtypes):
        digest.update(array.tobytes())
    folder = SWEEPS / f"{dataset}-{run}-{digest.hexdigest()[:8]}"
    folder.mkdir(parents=True, exist_ok=True)

    if ray:
        pool = ray_workers(graph, ray, 0 if params.device == "cpu" else gpus)
    else:
        pool = local_workers(
            graph, workers or _worker_count(graph, settings.model_copy(update=space.largest))
        )
    try:
        with FileLock(folder / ".lock", timeout=0), pool as started:
            done = best_first(search(space, base, trials, prune, started, folder / "trials.jsonl"))
    except Timeout:
        raise InputError(f"{folder}: this sweep is already running") from None

    with whole(folder) as temporary:
        write_outcome(space, done, temporary)
    print(f"{summary(space, done)} The table and plots are in {folder}.")
    if done[0].state != "complete":
        raise InputError(f"no trial ran to its end. The first error: {done[-1].error}")
    line = command(space.fixed | done[0].point, dataset, run, listed)
    with whole(folder / "best.sh") as temporary:
        write_text(temporary, line + "\n")
    print(f"To build the best in the pipeline:\n\n{line}")


def _training_data(params: Params, dataset: str) -> Graph:
    """The graph for workers, without test or labels. It is read afresh, as `data/` may be stale."""
    with TemporaryDirectory() as scratch:
        graph, _ = read_dataset(dataset, params.sources.get(dataset), Path(scratch))
    graph = split(graph, params.split, params.samples.get(dataset))
    splits = {name: graph.splits[name] for name in ("train", "valid", "valid_false")}
    blank = [""] * len(graph.entities), [""] * len(graph.relations), [""] * len(graph.types)
    return replace(
        graph,
        vocabulary=Vocabulary(),
        splits=splits,
        entities=blank[0],
        relations=blank[1],
        types=blank[2],
    )


def _worker_count(graph: Graph, settings: RunSettings) -> int:
    """Trials of one thread each make the best use of cores, as far as memory allows."""
    device = pick_device(settings.device)
    room = int(
        capacity(device)
        / (sum(needs(model_class(settings.source)(graph, settings)).values()) + 2**30)
    )
    return 1 if device.type == "cuda" else max(1, min(torch.get_num_threads(), room))
