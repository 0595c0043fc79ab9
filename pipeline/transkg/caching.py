"""The folder for what can be fetched or made again, which all of a user's projects share."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("TRANSKG_CACHE") or user_cache_path("transkg"))


def compiled_folder() -> Path:
    return Path(os.environ.get("TRANSKG_COMPILED") or cache_folder() / "compiled")
