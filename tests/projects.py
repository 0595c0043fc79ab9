"""The checkout's pipeline in a temporary repository, on a small graph."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from helpers import town_triples
from transkg.project import FILES
from transkg.settings.yaml_file import read_yaml

ROOT = Path(__file__).parents[1]


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.environment = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "DVC_SITE_CACHE_DIR": str(folder.parent / "dvc-site-cache"),
            **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{who}_EMAIL": "test@example.org" for who in ("AUTHOR", "COMMITTER")},
        }

    def call(self, *command, succeeds=True):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert (done.returncode == 0) == succeeds, done.stdout
        return done.stdout

    def ran(self, *command):
        """The stages that a DVC command ran, apart from `configure` and `summarise`."""
        return set(
            re.findall(r"Running stage '(.+?)'", self.call("dvc", *command or ["repro"]))
        ) - {"configure", "summarise"}

    def set(self, key, value):
        *sections, last = key.split(".")
        params = section = read_yaml(self.folder / "params.yaml")
        for name in sections:
            section = section[name]
        section[last] = value
        (self.folder / "params.yaml").write_text(yaml.safe_dump(params, sort_keys=False))

    def append(self, name, text):
        with (self.folder / name).open("a", encoding="utf-8") as file:
            file.write(text)

    def read(self, name):
        return json.loads((self.folder / name).read_bytes())


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def new_project(folder, models):
    shutil.copytree(
        ROOT / "pipeline", folder / "pipeline", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in FILES:  # the checkout's own, in place of the templates
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    project = Project(folder)
    (folder / "inputs").mkdir()
    project.append(
        "inputs/my facts.nt", "".join("<x:{}> <x:{}> <x:{}> .\n".format(*f) for f in town_triples())
    )
    project.append(
        "inputs/schema.ttl", "<x:livesIn> <http://www.w3.org/2000/01/rdf-schema#range> <x:Town> ."
    )
    project.set(
        "sources", {"mine": {"triples": ["inputs/my facts.nt"], "ontology": ["inputs/schema.ttl"]}}
    )
    project.set("datasets", ["mine"])
    project.set("models", models)
    project.set("device", "cpu")  # a GPU adds in no fixed order, and tests compare bytes
    project.set("train.defaults", {"dim": 8, "epochs": 20})
    project.call("git", "init", "-q")
    project.call("git", "config", "user.name", "Test")
    project.call("git", "config", "user.email", "test@example.org")
    return project
