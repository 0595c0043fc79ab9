"""The calibrator of a folder that has none, as those of format 1: fitted once, and then cached."""

from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from safetensors import SafetensorError
from safetensors.numpy import load, save

from transkg.caching import cache_folder
from transkg.scoring.calibrator import Calibrator
from transkg.store.folder import checksum
from transkg.store.format2 import calibrator_of, calibrator_tables
from transkg.writing import whole


def cached_calibrator(folder: Path) -> Calibrator | None:
    with suppress(OSError, SafetensorError, TypeError):
        return calibrator_of(load(_file(folder).read_bytes()))
    return None


def keep_calibrator(folder: Path, calibrator: Calibrator) -> None:
    with suppress(OSError), whole(_file(folder)) as draft:
        draft.write_bytes(save(calibrator_tables(calibrator)))


def _file(folder: Path) -> Path:
    names = ("model.json", "weights.safetensors", "graph.safetensors", "labels.json")
    key = "".join(f"{checksum(folder / name):08x}" for name in names)
    return cache_folder() / "calibrators" / f"{version('transkg')}-{key}.safetensors"
