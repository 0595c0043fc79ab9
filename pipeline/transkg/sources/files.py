"""Opening input files, compressed or not, within the limits that docs/reliability.md states."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from transkg.errors import InputError

LONGEST_LINE = 2**26
EXPANSION, ANY_EXPANSION_BELOW = 250, 2**24  # real dumps expand 10 to 50 times
BLOCK = 2**20
UNDECODED = re.compile("[\udc80-\udcff]")
DAMAGE = (OSError, EOFError, NotImplementedError, lzma.LZMAError, zlib.error, zipfile.BadZipFile)


class _Streams(io.RawIOBase):
    """Every stream of a bzip2 or xz file, in order.

    Python's own readers take a damaged or padded stream after the first for the end of the file.
    """

    def __init__(self, new_decompressor: Callable[[], Any], packed: IO[bytes]) -> None:
        self.new_decompressor, self.packed, self.stream = (
            new_decompressor,
            packed,
            new_decompressor(),
        )

    def readinto(self, buffer: Any) -> int:
        while True:
            block = b""
            if self.stream.eof:
                block = self.stream.unused_data
                while not (block := block.lstrip(b"\0")):  # zeros may pad a stream
                    if not (block := self.packed.read(BLOCK)):
                        return 0
                self.stream = self.new_decompressor()
            elif self.stream.needs_input and not (
                block := self.packed.read(io.DEFAULT_BUFFER_SIZE)
            ):
                raise EOFError("it ends in the middle of a compressed stream")
            if data := self.stream.decompress(block, len(buffer)):
                buffer[: len(data)] = data
                return len(data)


def _only_member(packed: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(packed)
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not re.search(r"(^|/)(\.|__MACOSX/)", member.filename)
    ]
    if len(members) != 1:
        names = ", ".join(member.filename for member in members[:5])
        raise OSError(f"it must hold one file, not {len(members)} ({names}); unpack it")
    if members[0].flag_bits & 1:
        raise OSError("it needs a password; unpack it")
    return archive.open(members[0])


UNPACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".bz2": partial(_Streams, bz2.BZ2Decompressor),
    ".gz": gzip.open,
    ".xz": partial(_Streams, lzma.LZMADecompressor),
    ".zip": _only_member,
    ".zst": partial(pa.CompressedInputStream, compression="zstd"),
}


class _Unpacked(io.RawIOBase):
    def __init__(self, path: Path, packed: IO[bytes]) -> None:
        self.path, self.packed, self.size = path, packed, 0
        self.unpacked = UNPACKERS[path.suffix.lower()](packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.size += (count := self.unpacked.readinto(buffer))
        check_expansion(self.path, self.size, self.packed.tell())
        return count


def check_expansion(source: object, expanded: int, stored: int) -> None:
    if expanded > ANY_EXPANSION_BELOW + EXPANSION * stored:
        raise InputError(
            f"{source}: expands to over {EXPANSION} times its size, which is the limit"
        )


def too_long(where: str) -> InputError:
    return InputError(f"{where}: has a line of over {LONGEST_LINE >> 20} MiB, which is the limit")


@contextmanager
def _readable(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            yield file
    except DAMAGE as error:
        raise InputError(f"{path}: cannot be read: {error}") from None


def kind(path: Path) -> str:
    """The suffix that names the format: ".nt" for facts.NT.bz2. A zip file's is its member's."""
    if path.suffix.lower() == ".zip":
        with _readable(path) as file:
            return Path(_only_member(file).name).suffix.lower()
    inner = path.with_suffix("") if path.suffix.lower() in UNPACKERS else path
    return inner.suffix.lower()


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    with _readable(path) as file:
        packed = path.suffix.lower() in UNPACKERS
        yield io.BufferedReader(_Unpacked(path, file), BLOCK) if packed else file


def read_text(path: Path, encoding: str = "UTF-8", longest: int = LONGEST_LINE) -> str:
    """The file's text, with LF line ends and no byte-order mark. A `longest` of -1 allows any line."""
    blocks: list[str] = []

    def place(text: str) -> str:
        return f"{path}:{1 + sum(each.count(chr(10)) for each in (*blocks, text))}"

    def undecodable(text_before: str) -> InputError:
        return InputError(
            f"{place(text_before)}: the text is not {encoding}. Save the file as UTF-8 or, for a "
            "table, give its `encoding`: cp1252 for Excel's CSV, utf-16 for its Unicode Text"
        )

    with opened(path) as file:
        text = io.TextIOWrapper(file, encoding, errors="surrogateescape")
        try:
            while block := text.read(BLOCK):
                if len(rest := text.readline(longest)) == longest:
                    raise too_long(place(block))
                if not (block := block + rest).isascii() and (bad := UNDECODED.search(block)):
                    raise undecodable(block[: bad.start()])
                blocks.append(block)
        except UnicodeError:
            raise undecodable("") from None
    return "".join(blocks).removeprefix("\ufeff")
