"""One file per model: its tables and its score. No I/O and no training loop."""

from importlib import import_module

from transkg.models.base import Model


def model_class(name: str) -> type[Model]:
    """The class that `name`.py defines. Only that file is imported, so a run depends on no other."""
    module = import_module(f"transkg.models.{name}")
    for member in vars(module).values():
        own = isinstance(member, type) and member.__module__ == module.__name__
        if own and issubclass(member, Model):
            return member
    raise ImportError(f"{name} is no model")
