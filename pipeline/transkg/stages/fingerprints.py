"""Hashes of the code and the input files that a stage reads, which dvc.yaml could not list."""

import ast
import hashlib
from functools import cache
from pathlib import Path

from transkg.errors import InputError

PACKAGE = Path(__file__).parent.parent
DATA_SUFFIXES = (".ttl", ".toml", ".html")  # a module's data file has the same name


def code_hash(*modules: str) -> str:
    """Covers the modules and every module of the package that they import, at any depth."""
    seen, waiting = set(), [_file(module) for module in modules]
    while waiting:
        if (path := waiting.pop()) and path not in seen:
            seen.add(path)
            waiting += map(_file, _imports(path))
    digest = hashlib.sha256()
    for path in sorted(seen):
        for file in (path, *map(path.with_suffix, DATA_SUFFIXES)):
            if file.exists():
                digest.update(file.read_text(encoding="utf-8").encode())  # the same with CRLF
    return digest.hexdigest()[:16]


@cache
def _file(module: str) -> Path | None:
    package, *names = module.split(".")
    path = PACKAGE.joinpath(*names)
    found = (file for file in (path / "__init__.py", path.with_suffix(".py")) if file.is_file())
    return next(found, None) if package == PACKAGE.name else None


@cache
def _imports(path: Path) -> list[str]:
    names = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
    return names


def input_hashes(name: str, where: str, folder: bool) -> dict[str, str]:
    """The hash of a file, or of each file in a folder."""
    path = Path(name)
    if not path.exists():
        raise InputError(
            f"params.yaml: {where}: {name} does not exist. `dvc exp run --temp` and `--queue` see "
            "only files that git tracks, those named with -C, and absolute paths"
        )
    if not (path.is_dir() if folder else path.is_file()):
        raise InputError(f"params.yaml: {where}: {name} must be a {'folder' if folder else 'file'}")
    files = sorted(filter(Path.is_file, path.glob("[!.]*"))) if folder else [path]
    return {file.as_posix(): file_hash(file) for file in files}


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
