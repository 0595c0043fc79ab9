"""Where a run keeps its checkpoints: outside its outputs, which DVC deletes before it starts.

They outlive their stage, since a kill before DVC has recorded the model would lose that too.
"""

import hashlib
import json
import os
import shutil
from pathlib import Path
from typing import Any

from transkg.stages.layout import CHECKPOINTS

SPARE = 2  # unfinished checkpoints of a run that are kept, in case their settings return


def folder_for(run: str, *inputs: Any) -> Path:
    """A run's checkpoint folder, named by a hash of all that decides its weights.

    Finished checkpoints, and the run's oldest unfinished ones, are deleted.
    """
    folder = CHECKPOINTS / f"{run}@{hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:16]}"
    clear_finished(but=folder)
    others = sorted(set(CHECKPOINTS.glob(f"{run}@*")) - {folder}, key=os.path.getmtime)
    for abandoned in others[:-SPARE]:
        shutil.rmtree(abandoned, ignore_errors=True)
    return folder


def mark_finished(folder: Path) -> None:
    if folder.exists():
        (folder / "finished").touch()


def clear_finished(but: Path | None = None) -> None:
    for folder in {mark.parent for mark in CHECKPOINTS.glob("*/finished")} - {but}:
        shutil.rmtree(folder, ignore_errors=True)
