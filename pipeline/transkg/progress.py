"""Progress bars and notices, on standard error so that results stay clean."""

import sys
import threading

from tqdm import tqdm

_silent = False


def silence() -> None:
    """Draw no more bars, as in a worker that shares the terminal."""
    global _silent
    _silent = True
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed worker would leak


def bar(description: str, total: int | None, unit: str, done: int = 0) -> tqdm:
    """A bar that appears once work has lasted two seconds, and is sparing in a log file."""
    return tqdm(
        desc=description,
        total=total,
        initial=done,
        unit=unit,
        unit_scale=total is None or total > 10_000,
        disable=_silent,
        delay=2,
        mininterval=0.2 if sys.stderr.isatty() else 20,
        maxinterval=60,
    )


def notice(message: str) -> None:
    tqdm.write(message, file=sys.stderr)
