"""Knowledge-graph embeddings: `load` a trained model, or `fit` one to a DataFrame."""

from importlib import import_module
from typing import Any

from transkg.errors import InputError

__all__ = ["InputError", "fit", "load"]

_HOMES = {"fit": "transkg.api.fit", "load": "transkg.api.trained"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that commands and light stages never wait for torch.
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'transkg' has no attribute {name!r}")
