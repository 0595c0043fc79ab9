"""What concerns the whole process: ending with its owner, and its allocator."""

import ctypes
import os
import platform
import threading
import time
from contextlib import suppress
from functools import cache

import psutil


def alive(pid: int) -> bool:
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


@cache
def keep_freed_memory() -> None:
    """glibc returns a step's temporaries to the system, and the next step then pays a page fault
    for every 4 KiB. Letting it keep up to 256 MiB makes large steps and ranking much faster."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # from malloc.h
        ctypes.CDLL(None).mallopt(trim_threshold, 2**28)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)


def end_with(pid: int) -> None:
    """A process whose owner was killed must not work on, or it would race the owner's next run."""

    def watch() -> None:
        while alive(pid):
            time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def dvc_process() -> int | None:
    """The DVC that started this process as a stage, by way of a shell or not. They share a group."""
    if "DVC_STAGE" not in os.environ or os.name != "posix":
        return None
    with suppress(psutil.Error, OSError):
        for process in (psutil.Process(), *psutil.Process().parents()):
            if os.getpgid(process.pid) != os.getpgrp():
                os._exit(1)  # DVC is gone already, and another process has adopted this one
            if "DVC_STAGE" not in process.environ():
                return process.pid
            if process.pid == os.getpgrp():  # a wrapper, such as `timeout`, has made its own
                break
    return None
