"""A new project, outside transkg's checkout. The files beside this one link to the checkout's own."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from transkg.errors import InputError
from transkg.settings.params import resolve
from transkg.writing import write_text

HERE = Path(__file__).parent
FILES = {
    "dvc.yaml": "stages.yaml",
    "params.yaml": "params.yaml",
    ".dvc/config": "dvc.ini",
    ".dvc/.gitignore": "dvc.ignore",
    ".gitignore": "git.ignore",
    ".gitattributes": "git.attributes",
    ".dvcignore": "outputs.ignore",
}
OUTPUTS = (".git", ".dvc", "dvc.lock", "data", "models", "metrics", "reports")


def create(folder: Path, name: str, inputs: dict[str, list[Path]]) -> None:
    """`inputs` are the keys of a `sources` entry. With none, the project is on `geo`."""
    if taken := [folder / name for name in (*FILES, *OUTPUTS) if (folder / name).exists()]:
        raise InputError(f"{taken[0]} already exists; name a new folder")
    yaml = YAML()
    yaml.width = 1000
    params = yaml.load(HERE / "params.yaml")
    for theirs in params["sources"] or ():  # a checkout in use may name data of its own
        for section in (params["sample"], params["train"]["datasets"]):
            section.pop(theirs, None)
    sources = {name: _source(folder, inputs)} if any(inputs.values()) else {}
    params["datasets"][:], params["sources"] = list(sources) or ["geo"], sources
    resolve(params)

    for target, template in FILES.items():
        text = (HERE / template).read_text(encoding="utf-8")
        text = re.sub(r"(?<=cmd: )python pipeline/run.py", "transkg", text)
        write_text(folder / target, text)
    yaml.dump(params, folder / "params.yaml")
    try:
        _commit(folder)
    except (InputError, OSError):  # leave nothing that a second try would refuse
        for made in (".git", ".dvc"):
            shutil.rmtree(folder / made, ignore_errors=True)
        for made in FILES:
            (folder / made).unlink(missing_ok=True)
        raise


def _source(folder: Path, inputs: dict[str, list[Path]]) -> dict[str, Any]:
    """Files are read where they lie."""

    def place(key: str, path: Path) -> str:
        if not (path.is_dir() if key == "splits" else path.is_file()):
            raise InputError(f"--{key} {path}: no such {'folder' if key == 'splits' else 'file'}")
        whole, root = Path(os.path.abspath(path)), os.path.abspath(folder)  # noqa: PTH100 (keeps links)
        return (whole.relative_to(root) if whole.is_relative_to(root) else whole).as_posix()

    source: dict[str, Any] = {
        key: [place(key, p) for p in paths] for key, paths in inputs.items() if paths
    }
    return source | ({"splits": source["splits"][0]} if "splits" in source else {})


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
