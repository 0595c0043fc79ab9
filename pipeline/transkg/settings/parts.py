"""Finds a run's model, loss and features by name. Each is one file, which holds its settings too.

A file's class declares them in a nested class, `Settings`. Checking params.yaml should not wait
for torch, so those are read from an outline of the file, which leaves out all the rest.
"""

import ast
import sys
import zlib
from functools import cache
from importlib import import_module
from pathlib import Path
from symtable import symtable
from types import ModuleType
from typing import Any, Literal

from transkg.errors import InputError

Kind = Literal["model", "recipe", "feature"]
ModelSource = str | type  # a built-in model's name, "file.py:Class", or the class itself

ROOT = Path(__file__).parents[2]
PACKAGES = {
    "model": "transkg.models",
    "recipe": "transkg.training.losses",
    "feature": "transkg.scoring.features",
}
WITHOUT_TORCH = ("transkg.settings", "transkg.errors", "typing", "pydantic")


@cache
def names(kind: Kind) -> list[str]:
    return sorted(file.stem for file in _path(PACKAGES[kind]).glob("[!_.]*.py"))


def module_of(kind: Kind, name: str) -> str:
    return f"{PACKAGES[kind]}.{name}"


def part_class(kind: Kind, name: str) -> Any:
    """Only that file is imported, so a run depends on no other of its kind."""
    return _defined_in(module := module_of(kind, name), vars(import_module(module)))


@cache
def part_settings(kind: Kind, name: str) -> Any:
    try:
        return _defined_in(module := module_of(kind, name), _outline(module)).Settings
    except NameError, LookupError:  # its settings need more of the file than the outline has
        return part_class(kind, name).Settings


def is_users_own(model: Any) -> bool:
    return isinstance(model, type) or (isinstance(model, str) and ":" in model)


def model_class(model: ModelSource) -> Any:
    """For a user's own model, this runs its file."""
    if isinstance(model, str) and not is_users_own(model):
        return part_class("model", model)
    found: Any = model
    if isinstance(model, str):
        file, _, name = model.rpartition(":")
        if not Path(file).is_file():
            raise InputError(f"the model {model} needs the file {file}, which does not exist")
        found = getattr(_run_file(Path(file).resolve(), Path(file).read_bytes()), name, None)
    if not (isinstance(found, type) and hasattr(found, "distances")):
        raise InputError(f"{model} is no model: it must be a class that extends Embedding")
    return found


def model_name(model: ModelSource) -> str:
    """What a folder records: a built-in model's name, or "file.py:Class"."""
    if isinstance(model, str):
        return model
    package, _, name = model.__module__.rpartition(".")
    return name if package == PACKAGES["model"] else f"{name}.py:{model.__name__}"


@cache
def _run_file(path: Path, code: bytes) -> ModuleType:
    """Once for each content, so that an edit takes effect in a running notebook too."""
    module = ModuleType(f"_transkg_{zlib.crc32(code):x}.{path.stem}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    exec(compile(code, path, "exec"), vars(module))
    return module


def _defined_in(module: str, members: dict[str, Any]) -> Any:
    own = (each for each in members.values() if getattr(each, "__module__", None) == module)
    return [each for each in own if isinstance(each, type) and hasattr(each, "Settings")][-1]


def _path(module: str) -> Path:
    return ROOT.joinpath(*module.split("."))


@cache
def _outline(module: str) -> dict[str, Any]:
    """The module's classes, each with nothing but its `Settings` and the bases that have some."""
    folder = _path(module)
    file = folder / "__init__.py" if folder.is_dir() else folder.with_suffix(".py")
    members: dict[str, Any] = {"__name__": module}
    source_code = file.read_text(encoding="utf-8")
    statements = ast.parse(source_code, file).body
    classes = [node for node in statements if isinstance(node, ast.ClassDef)]
    bases = {ast.unparse(base) for node in classes for base in node.bases}
    top_level = {
        each.get_name()
        for each in symtable(source_code, module, "exec").get_symbols()
        if each.is_local()
    }
    for node in statements:
        if isinstance(node, ast.ImportFrom) and (source := str(node.module)):
            if source.startswith(WITHOUT_TORCH):
                exec(compile(ast.Module([node], []), file, "exec"), members)
            elif source.startswith("transkg"):
                members |= {x.name: _outline(source)[x.name] for x in node.names if x.name in bases}
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant):
            exec(compile(ast.Module([node], []), file, "exec"), members)
        elif isinstance(node, ast.ClassDef):
            node.body = [each for each in node.body if getattr(each, "name", "") == "Settings"]
            mentioned = (x for each in node.body for x in ast.walk(each) if isinstance(x, ast.Name))
            used = {name.id for name in mentioned if isinstance(name.ctx, ast.Load)}
            if lacking := used & top_level - members.keys():
                raise NameError(lacking)
            node.bases = [base for base in node.bases if ast.unparse(base) in members]
            node.body, node.decorator_list = node.body or [ast.copy_location(ast.Pass(), node)], []
            exec(compile(ast.Module([node], []), file, "exec"), members)
    return members
