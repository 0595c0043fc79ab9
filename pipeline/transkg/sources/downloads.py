"""Public files: fetched once per machine, or taken from TRANSKG_MIRROR, and checked."""

import hashlib
import os
import re
import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from transkg.caching import cache_folder
from transkg.errors import InputError
from transkg.progress import notice
from transkg.sources.transfer import transfer

Notify = Callable[[str], object]

# How each kind of file begins. Some servers answer with an error page, and status 200.
BEGINNINGS = {".bz2": rb"\ABZh", ".gz": rb"\A\x1f\x8b", ".zip": rb"\APK", ".owl": rb"<(\w+:)?RDF\b"}
WEB_PAGE = rb"(?i)<(!doctype html|html|head|body)[\s>]"
BZIP2_END = f"{0x177245385090:048b}"


class Download(NamedTuple):
    name: str  # folder/file, in the cache and in a mirror
    url: str
    sha256: str | None = None
    confirmed: bool = True  # whether the checksum is certain enough for a mismatch to be fatal
    git_blob: str | None = None  # git's id of the content, where no SHA-256 is known


@cache
def listed() -> dict[str, Download]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: Download(name, **entry) for name, entry in entries.items()}


def public_file(name: str, notify: Notify = notice) -> Path:
    """One of the files in downloads.toml."""
    return fetch(listed()[name], notify)


def fetch(download: Download, notify: Notify = notice) -> Path:
    """`notify` is told of an unconfirmed checksum that does not match, at each use of the file."""
    mirror, path = os.environ.get("TRANSKG_MIRROR", ""), cache_folder() / download.name
    if "://" in mirror:
        _retrieve(download._replace(url=f"{mirror.rstrip('/')}/{download.name}"), path)
    elif mirror and (Path(mirror) / download.name).is_file():
        path = Path(mirror) / download.name
    elif mirror and not path.is_file():  # whoever sets a mirror does not expect us to go online
        raise InputError(
            f"TRANSKG_MIRROR lacks {download.name}. "
            f"Download {download.url} and save it as {Path(mirror) / download.name}"
        )
    else:
        _retrieve(download, path)

    if damage := _damage(download, path):
        raise InputError(f"{path} {damage}. Delete it, or replace it by {download.url}")
    if not download.confirmed and (mismatch := _mismatch(download, path)):
        notify(
            f"{download.name} {mismatch}. The expected one is unconfirmed, so the file is used as "
            "it is. If it proves damaged, delete it from the cache or the mirror."
        )
    return path


def _retrieve(download: Download, target: Path) -> None:
    """A file enters the cache only when it is whole and has passed its checks."""
    if target.is_file():
        return
    # Named by its address, so that bytes from two servers are never joined.
    partial = cache_folder() / ".partial" / hashlib.sha256(download.url.encode()).hexdigest()[:16]
    for folder in (target.parent, partial.parent):
        folder.mkdir(parents=True, exist_ok=True)
    with FileLock(partial.with_suffix(".lock")):
        if target.is_file():  # another process has fetched it meanwhile
            return
        notice(f"Downloading {download.url}")
        try:
            transfer(download.url, partial)
            if damage := _damage(download, partial):
                partial.unlink()
                raise InputError(f"what arrived {damage}")
        except InputError as cause:
            raise InputError(
                f"cannot download {download.url} ({cause}).\n"
                f"Fetch it elsewhere and save it as {target}"
            ) from None
        partial.chmod(0o644)  # a cache may serve several users
        partial.replace(target)


def _damage(download: Download, path: Path) -> str | None:
    """Why the file cannot be the one that is meant, if it cannot."""
    suffix = Path(download.name).suffix
    with path.open("rb") as file:
        first = file.read(4096)
        file.seek(max(0, path.stat().st_size - 11))
        last = file.read()
    if not first:
        return "is empty"
    if re.search(WEB_PAGE, first):
        return "is a web page"
    if not re.search(BEGINNINGS.get(suffix, b""), first):
        return f"does not begin as a {suffix} file does"
    # DBpedia's dumps have no binding checksum to show a cut. The mark can start at any bit.
    if suffix == ".bz2" and BZIP2_END not in f"{int.from_bytes(last):088b}":
        return "is cut short"
    return _mismatch(download, path) if download.confirmed else None


def _mismatch(download: Download, path: Path) -> str | None:
    blob = hashlib.sha1(b"blob %d\0" % path.stat().st_size, usedforsecurity=False)
    for kind, expected, digest in [
        ("SHA-256 checksum", download.sha256, hashlib.sha256()),
        ("git blob id", download.git_blob, blob),
    ]:
        if expected:
            with path.open("rb") as file:
                actual = hashlib.file_digest(file, digest.copy).hexdigest()
            if actual != expected:
                return f"has the {kind} {actual}, not {expected}"
    return None
