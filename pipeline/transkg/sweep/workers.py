"""Where trials run: in processes of this machine, or as Ray tasks. Workers outlive their trials,
and so keep their data and compiled code."""

import logging
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from copy import deepcopy
from functools import lru_cache
from typing import Any, NamedTuple

import torch

import transkg
from transkg.errors import InputError
from transkg.graph.graph import Graph
from transkg.processes import end_with
from transkg.progress import silence
from transkg.settings.run import Values
from transkg.sweep.trial import Trial, run_trial


class Workers(NamedTuple):
    submit: Callable[..., Future[Trial]]  # takes `run_trial`'s arguments after the graph
    size: Callable[[], int]  # how many trials can run at once, which changes with a cluster


_graph: Graph  # of this worker process


@contextmanager
def local_workers(graph: Graph, count: int) -> Iterator[Workers]:
    threads, fresh = max(1, torch.get_num_threads() // count), multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(count, fresh, _start_worker, (graph, threads, os.getpid()))
    try:
        yield Workers(lambda *arguments: pool.submit(_local_trial, *arguments), lambda: count)
        pool.shutdown()
    except BrokenExecutor:
        raise InputError(
            "a worker was killed, perhaps for lack of memory; run again with fewer --workers"
        ) from None
    finally:  # after a fault or Ctrl-C, no trial is waited for
        for worker in multiprocessing.active_children():
            worker.kill()
        pool.shutdown()


def _start_worker(graph: Graph, threads: int, sweep: int) -> None:
    global _graph
    _graph = graph
    torch.set_num_threads(threads)
    silence()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the sweep to handle
    end_with(sweep)


def _local_trial(*arguments: Any) -> Trial:
    return run_trial(_graph, *arguments)


@contextmanager
def ray_workers(graph: Graph, address: str, gpus: float | None) -> Iterator[Workers]:
    """Ray carries this package and the graph to each node, and reruns the tasks of one that dies."""
    import ray

    try:
        ray.init(address, runtime_env={"py_modules": [transkg]}, logging_level=logging.ERROR)
    except (ConnectionError, ValueError) as error:
        raise InputError(f"--ray {address}: {error}") from None
    try:
        available = ray.cluster_resources().get("GPU", 0)
        share = min(1, available) if gpus is None else gpus
        if share > available:
            raise InputError(f"--gpus is {share:g}, but the cluster has {available:g}")
        # Without max_calls=0, Ray starts a new worker for each task that has a GPU.
        task = ray.remote(num_cpus=1, num_gpus=share, max_retries=10, max_calls=0)(_ray_trial)
        stored = [ray.put(graph)]  # in a list, it is not fetched for each task

        def size() -> int:
            has = ray.cluster_resources()
            cores = has.get("CPU", 0)
            return max(1, int(min(cores, has.get("GPU", 0) / share if share else cores)))

        yield Workers(lambda *arguments: task.remote(stored, share > 0, *arguments).future(), size)
    finally:
        ray.shutdown()


@lru_cache(1)
def _fetched(stored: Any) -> Graph:
    import ray

    return deepcopy(ray.get(stored))  # Ray's arrays are read-only, which torch warns of


def _ray_trial(stored: list[Any], has_gpu: bool, base: Values, *arguments: Any) -> Trial:
    """A task sees only the GPU that Ray gives it. One that is given none would still see them all."""
    silence()
    if base["device"] != "cpu" and (has_gpu or base["device"] == "auto"):
        base = base | {"device": "cuda" if has_gpu else "cpu"}
    return run_trial(_fetched(stored[0]), base, *arguments)
