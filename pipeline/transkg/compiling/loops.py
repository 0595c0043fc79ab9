"""Loops over arrays, which numba compiles at their first call and keeps in the cache folder."""

import hashlib
import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from threading import Lock
from typing import Any

import numba
from numba.core import caching

from transkg.caching import compiled_folder

_njit: Any = partial(numba.njit, no_cfunc_wrapper=True)  # a wrapper less, to compile sooner
_lock = Lock()  # not every threading layer of numba's takes calls from several threads at once


def loop(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """As `numba.njit`, for a loop that Python calls. It lets other threads run."""
    if function is None:
        return partial(loop, **options)
    compiled = _njit(function, nogil=True, **options)
    compiled._cache = _Cache(function)
    return compiled


# For a loop that only other loops call, and that is kept as a part of those.
inner: Any = partial(_njit, no_cpython_wrapper=True)


def prepare_numba() -> None:
    """Do now the half second of work that numba does before its first loop."""
    numba.core.registry.cpu_target.target_context.refresh()


def in_parts(parallel_loop: Callable[..., None], parts: int, *arguments: Any) -> None:
    """Call a loop whose `prange` is over its first argument, with a thread for each part."""
    with _lock:
        owner, most = _threads()
        if owner == os.getpid():
            numba.set_num_threads(min(parts, most))
        else:  # numba ends a forked process that uses its parent's threads
            parallel_loop = _on_one_thread(parallel_loop)
        parallel_loop(parts, *arguments)


@cache
def _on_one_thread(parallel_loop: Any) -> Callable[..., None]:
    return numba.jit(**parallel_loop.targetoptions | {"parallel": False})(parallel_loop.py_func)


@cache
def _threads() -> tuple[int, int]:
    """Start numba's threads. Returns their process, and how many they are.

    They may share OpenMP with torch, whose count that resets.
    """
    import torch

    torchs, numbas = torch.get_num_threads(), numba.get_num_threads()
    torch.set_num_threads(torchs)
    return os.getpid(), numbas


class _ByContent(caching.InTreeCacheLocator):
    """numba goes by a file's place and date, so each clone and checkout would compile again."""

    def __init__(self, function: Any, file: str) -> None:
        super().__init__(function, file)
        loops = filter(numba.extending.is_jitted, function.__globals__.values())
        self.files = {file, *(inspect.getfile(each.py_func) for each in loops)}

    def get_cache_path(self) -> str:
        sources = sorted(Path(each).read_bytes() for each in self.files)
        digest = hashlib.sha256(b"".join(sources) + numba.__version__.encode()).hexdigest()
        return str(compiled_folder() / digest[:16])

    def get_source_stamp(self) -> int:
        return 0

    def ensure_cache_path(self) -> None:
        with suppress(OSError):
            super().ensure_cache_path()


class _Cache(caching.FunctionCache):
    """A damaged file is made again, and without a folder to write to, nothing is kept."""

    class _impl_class(caching.CompileResultCacheImpl):
        _locator_classes = [_ByContent]

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # unpickling can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError):
            super().save_overload(*arguments)
