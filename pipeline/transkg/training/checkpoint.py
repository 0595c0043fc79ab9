"""A file that holds all that a run needs to go on exactly as it would have."""

import errno
import json
import shutil
import time
import zlib
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from transkg.models.base.model import Weights
from transkg.progress import notice
from transkg.writing import whole

SHORTEST_WAIT, WAIT_AFTER_FAILURE = 1.0, 600.0  # seconds
TIME_SHARE = 0.02  # the most of a run's time that goes into writing checkpoints


class Snapshot(NamedTuple):
    tables: dict[str, Weights]  # by what they are for
    notes: Any  # as JSON


class Checkpoint:
    def __init__(self, path: Path) -> None:
        self.path, self.due = path, time.monotonic() + SHORTEST_WAIT

    def offer(self, snapshot: Callable[[], Snapshot]) -> None:
        """Write it, if enough time has passed. A full disk is no reason to stop training."""
        if (start := time.monotonic()) < self.due:
            return
        try:
            self.write(snapshot())
            self.due = start + max(SHORTEST_WAIT, (time.monotonic() - start) / TIME_SHARE)
        except (OSError, SafetensorError) as error:
            notice(f"Going on without a new checkpoint: {error}")
            self.due = time.monotonic() + WAIT_AFTER_FAILURE

    def write(self, snapshot: Snapshot) -> None:
        notes = json.dumps(snapshot.notes)
        flat = {
            f"{group}/{name}": table.cpu()
            for group, tables in snapshot.tables.items()
            for name, table in tables.items()
        }
        with whole(self.path) as draft:
            if shutil.disk_usage(draft.parent).free < 2 * sum(t.nbytes for t in flat.values()):
                raise OSError(errno.ENOSPC, "It would leave no room for the model")
            save_file(flat, draft, {"notes": notes, "checksum": _checksum(flat, notes)})

    def read(self) -> Snapshot | None:
        if not self.path.exists():
            return None
        with suppress(SafetensorError, LookupError, TypeError), safe_open(self.path, "pt") as file:
            flat = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (no dict)
            notes, tables = file.metadata()["notes"], defaultdict[str, Weights](dict)
            if file.metadata()["checksum"] == _checksum(flat, notes):
                for key, table in flat.items():
                    group, name = key.split("/")
                    tables[group][name] = table
                return Snapshot(tables, json.loads(notes))
        notice(f"{self.path} is damaged, so training starts again.")
        return None


def _checksum(tables: Weights, notes: str) -> str:
    parts = [
        (name, table.shape, zlib.crc32(table.numpy().data))
        for name, table in sorted(tables.items())
    ]
    return str(zlib.crc32(json.dumps([parts, notes]).encode()))
