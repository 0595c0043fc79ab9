"""Atomic writes: an output is either complete or unchanged, whatever stops the writer."""

import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from transkg.processes import alive


@contextmanager
def whole(target: Path) -> Iterator[Path]:
    """A temporary path for a new file or folder, moved to `target` unless the block raises.

    A folder that exists already keeps whatever the new one does not replace.
    """
    place = target.resolve()
    home = place if place.is_dir() else place.parent
    prefix = f".{zlib.crc32(os.fsencode(place.name)):x}."
    try:
        home.mkdir(parents=True, exist_ok=True)
        for earlier in home.glob(f"{prefix}*.*.partial"):
            if not alive(int(earlier.name.split(".")[2])):
                shutil.rmtree(earlier, ignore_errors=True)
        with TemporaryDirectory(".partial", f"{prefix}{os.getpid()}.", home) as scratch:
            yield (temporary := Path(scratch, "new"))
            for path in filter(Path.is_file, [temporary, *temporary.rglob("*")]):
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
            _move(temporary, place)
    except OSError as error:
        if error.filename and not str(error.filename).startswith(str(home)):
            raise
        raise OSError(error.errno, error.strerror or str(error), str(target)) from None


def _move(temporary: Path, place: Path) -> None:
    if not (temporary.is_dir() and place.is_dir()):
        temporary.replace(place)
        return
    names, old = [entry.name for entry in temporary.iterdir()], temporary.with_name("old")
    old.mkdir()
    moves = [(place / name, old / name) for name in names if (place / name).exists()]
    moves += [(temporary / name, place / name) for name in names]  # never a mix of old and new
    with ExitStack() as undo:
        for source, goal in moves:
            undo.callback(source.replace(goal).replace, source)
        undo.pop_all()


def write_text(path: Path, text: str) -> None:
    """As UTF-8 with LF, so that every system writes the same bytes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n")
