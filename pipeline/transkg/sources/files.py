"""Opening input files, compressed or not, within the limits that docs/reliability.md states."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from transkg.errors import InputError

OPENERS: dict[str, Callable[..., Any]] = {".bz2": bz2.open, ".gz": gzip.open, ".xz": lzma.open}

LONGEST_LINE = 2**26
EXPANSION, ANY_EXPANSION_BELOW = 250, 2**24  # real dumps expand 10 to 50 times
UNDECODED = re.compile("[\udc80-\udcff]")


def check_expansion(path: Path, expanded: int, stored: int) -> None:
    if expanded > ANY_EXPANSION_BELOW + EXPANSION * stored:
        raise InputError(f"{path}: expands to over {EXPANSION} times its size, which is the limit")


def too_long(where: str) -> InputError:
    return InputError(f"{where}: has a line of over {LONGEST_LINE >> 20} MiB, which is the limit")


class _Unpacked(io.RawIOBase):
    def __init__(self, path: Path, packed: IO[bytes]) -> None:
        self.path, self.packed, self.size = path, packed, 0
        self.unpacked = OPENERS[path.suffix.lower()](packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.size += (count := self.unpacked.readinto(buffer))
        check_expansion(self.path, self.size, self.packed.tell())
        return count


def kind(path: Path) -> str:
    """The suffix that names the format: ".nt" for facts.NT.bz2."""
    inner = path.with_suffix("") if path.suffix.lower() in OPENERS else path
    return inner.suffix.lower()


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            packed = path.suffix.lower() in OPENERS
            yield io.BufferedReader(_Unpacked(path, file), 2**20) if packed else file
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read: {error}") from None


def read_lines(path: Path, longest: int = LONGEST_LINE) -> list[str]:
    """Each ends in LF, however it ended in the file. A `longest` of -1 is no limit."""
    lines = []
    with opened(path) as file:
        text = io.TextIOWrapper(file, "utf-8-sig", errors="surrogateescape")
        for line in iter(partial(text.readline, longest), ""):
            lines.append(line)
            if len(line) == longest:
                raise too_long(f"{path}:{len(lines)}")
            if not line.isascii() and UNDECODED.search(line):
                raise InputError(
                    f"{path}:{len(lines)}: the text is not UTF-8; save the file as UTF-8"
                )
    return lines
