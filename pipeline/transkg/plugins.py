"""Packages that are extended by adding a file, with no list to edit."""

import pkgutil
from functools import cache
from importlib import import_module
from types import ModuleType


def module_names(package: str) -> list[str]:
    return [found.name for found in pkgutil.iter_modules(import_module(package).__path__)]


@cache
def modules_of(package: str) -> list[ModuleType]:
    return [import_module(f"{package}.{name}") for name in module_names(package)]
