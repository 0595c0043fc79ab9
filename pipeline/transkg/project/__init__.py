"""A new project, outside transkg's checkout, made from the files beside this one."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from transkg.errors import InputError
from transkg.progress import notice
from transkg.settings.data import SourceSettings
from transkg.settings.params import PATH_KEYS, resolve
from transkg.settings.yaml_file import parse_yaml
from transkg.sources.dataset import read_dataset
from transkg.sources.preview import is_quick_to_read, preview
from transkg.writing import write_text

HERE = Path(__file__).parent
FILES = {  # under their real names, git and DVC would obey the templates where they lie
    "dvc.yaml": "dvc.yaml.template",
    "params.yaml": "params.yaml",
    ".dvc/config": "dvc-config",
    ".dvc/.gitignore": "dvc-gitignore",
    ".gitignore": "gitignore",
    ".gitattributes": "gitattributes",
    ".dvcignore": "dvcignore",
}
OUTPUTS = (".git", ".dvc", "dvc.lock", "data", "models", "metrics", "metrics.json", "reports")


def create(folder: Path, name: str, source: dict[str, Any], models: list[str] | None) -> None:
    """`source` holds the keys of a `sources` entry. With none, the project is on `geo`."""
    if taken := [folder / name for name in (*FILES, *OUTPUTS) if (folder / name).exists()]:
        raise InputError(f"{taken[0]} already exists; name a new folder")
    source = {key: _placed(folder, key, v) if key in PATH_KEYS else v for key, v in source.items()}
    values: dict[str, Any] = {"datasets": [name], "sources": {name: source}} if source else {}
    if models is not None:
        values["models"] = models
    texts = {target: (HERE / file).read_text(encoding="utf-8") for target, file in FILES.items()}
    texts["params.yaml"] = _filled(texts["params.yaml"], values)
    params = resolve(parse_yaml(texts["params.yaml"].encode(), "params.yaml"))
    if source:
        _show_reading(folder, name, params.sources[name])

    for target, text in texts.items():
        write_text(folder / target, text)
    try:
        _commit(folder)
    except InputError, OSError:  # leave nothing that a second try would refuse
        for made in (".git", ".dvc"):
            shutil.rmtree(folder / made, ignore_errors=True)
        for made in FILES:
            (folder / made).unlink(missing_ok=True)
        raise
    _report_outside_inputs(source)


def _show_reading(folder: Path, name: str, source: SourceSettings) -> None:
    """Read the files as the extract stage will, so that one that it would refuse makes no project."""
    paths = source.model_dump(include=set(PATH_KEYS), exclude_none=True)
    source = source.model_copy(update={key: _from_here(folder, v) for key, v in paths.items()})
    if is_quick_to_read(source):
        print(preview(*read_dataset(name, source, folder)))
    else:
        notice("The files are large, so they are first read by `dvc repro`, which shows how.")


def _from_here(folder: Path, placed: str | list[str]) -> Any:
    return str(folder / placed) if isinstance(placed, str) else [str(folder / x) for x in placed]


def _placed(folder: Path, key: str, given: Any) -> Any:
    """A path or a list of them, as params.yaml names it. Files are read where they lie."""
    if isinstance(given, list | tuple):
        return [_placed(folder, key, path) for path in given]
    if not (Path(given).is_dir() if key == "splits" else Path(given).is_file()):
        raise InputError(f"--{key} {given}: no such {'folder' if key == 'splits' else 'file'}")
    whole, root = Path(os.path.abspath(given)), os.path.abspath(folder)  # noqa: PTH100 (keeps links)
    return (whole.relative_to(root) if whole.is_relative_to(root) else whole).as_posix()


def _filled(template: str, values: dict[str, Any]) -> str:
    """The template with these top-level keys set, as JSON, which is YAML too. Comments stay."""

    def line(match: re.Match[str]) -> str:
        key = match[1]
        return (
            f"{key}: {json.dumps(values[key], ensure_ascii=False)}" if key in values else match[0]
        )

    filled = re.sub(r"(?m)^(\w+): .*", line, template)
    return filled.encode(errors="backslashreplace").decode()  # a file's name may not be UTF-8


def _report_outside_inputs(source: dict[str, Any]) -> None:
    for given in (source[key] for key in PATH_KEYS if key in source):
        for path in filter(os.path.isabs, given if isinstance(given, list) else [given]):
            notice(
                f"{path} lies outside the project, so its absolute path is committed, and neither "
                "git nor DVC will push it. To share the project, copy it in and edit `sources` in "
                "params.yaml."
            )


def _commit(folder: Path) -> None:
    """`dvc exp run` needs a first commit, and an author."""

    def git(*arguments: str, may_fail: bool = False) -> bool:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
        if done.returncode and not may_fail:
            raise InputError(f"{folder}: git {arguments[0]} failed: {done.stderr.strip()}")
        return not done.returncode

    git("init")
    for key, stand_in in (("user.name", "transkg"), ("user.email", "transkg@localhost")):
        if not git("config", key, may_fail=True):
            git("config", key, stand_in)
    git("add", "--force", *FILES)
    git("commit", "--message", "Start a transkg project")
