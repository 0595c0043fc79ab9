"""One file per model: its tables and its score. No I/O and no training loop."""

from importlib import import_module

from transkg.models.base import Model


def model_class(name: str) -> type[Model]:
    """The class that `name`.py defines. Only that file is imported, so a run depends on no other."""
    module = import_module(f"transkg.models.{name}")
    return next(
        member
        for member in vars(module).values()
        if isinstance(member, type) and issubclass(member, Model)
        if member.__module__ == module.__name__
    )
