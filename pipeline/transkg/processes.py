"""A process whose owner was killed must not work on, or it would race the owner's next run."""

import os
import threading
import time
from contextlib import suppress

import psutil


def alive(pid: int) -> bool:
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def end_with(pid: int) -> None:
    def watch() -> None:
        while alive(pid):
            time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def end_with_dvc() -> None:
    """If DVC started this process as a stage, by way of a shell or not. They share a group."""
    if "DVC_STAGE" not in os.environ or os.name != "posix":
        return
    with suppress(psutil.Error, OSError):
        for process in (psutil.Process(), *psutil.Process().parents()):
            if os.getpgid(process.pid) != os.getpgrp():
                os._exit(1)  # DVC is gone already, and another process has adopted this one
            if "DVC_STAGE" not in process.environ():
                end_with(process.pid)
                return
            if process.pid == os.getpgrp():  # a wrapper, such as `timeout`, has made its own
                return
