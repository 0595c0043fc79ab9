"""Public files: fetched once per machine, or taken from TRANSKG_MIRROR, and checked."""

import os
import tomllib
from pathlib import Path
from typing import NamedTuple

import pooch

from transkg.errors import InputError
from transkg.progress import notice


class Download(NamedTuple):
    name: str  # folder/file, in the cache and in a mirror
    url: str
    sha256: str | None = None
    confirmed: bool = True  # whether the checksum is certain enough for a mismatch to be fatal


def public_file(name: str) -> Path:
    """One of the files in downloads.toml."""
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return fetch(Download(name, **listed[name]))


def cache_folder() -> Path:
    return Path(os.environ.get("TRANSKG_CACHE") or pooch.os_cache("transkg"))


def fetch(download: Download) -> Path:
    mirror, cached = os.environ.get("TRANSKG_MIRROR", ""), cache_folder() / download.name
    if "://" in mirror:
        path = _retrieve(download._replace(url=f"{mirror.rstrip('/')}/{download.name}"), cached)
    elif mirror and (Path(mirror) / download.name).is_file():
        path = Path(mirror) / download.name
    elif mirror and not cached.is_file():  # whoever sets a mirror does not expect us to go online
        raise InputError(
            f"TRANSKG_MIRROR lacks {download.name}. "
            f"Download {download.url} and save it as {Path(mirror) / download.name}"
        )
    else:
        path = _retrieve(download, cached)

    if download.sha256 and (actual := pooch.file_hash(str(path))) != download.sha256:
        mismatch = f"{path} has the SHA256 checksum {actual}, not {download.sha256}"
        if download.confirmed:
            raise InputError(f"{mismatch}. Delete it, or replace it by {download.url}")
        notice(f"{mismatch}. The expected one is unconfirmed, so the file is used as it is.")
    return path


def _retrieve(download: Download, target: Path) -> Path:
    if target.is_file():
        return target
    try:
        # pooch moves a file into place only when it is whole and its checksum is right.
        pooch.retrieve(
            download.url,
            download.sha256 if download.confirmed else None,
            fname=target.name,
            path=target.parent,
            progressbar=True,
        )
    except (OSError, ValueError) as error:
        cause = (
            str(error)
            if len(str(error)) < 400 and "Max retries" not in str(error)
            else "no connection"
        )
        raise InputError(
            f"cannot download {download.url} ({cause}).\nFetch it elsewhere and save it as {target}"
        ) from None
    return target
