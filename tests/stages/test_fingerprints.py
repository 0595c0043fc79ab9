"""A stage's code hash changes with what the code does, and with nothing else."""

import subprocess
import sys

import pytest

from projects import ROOT
from transkg.stages import fingerprints
from transkg.writing import write_text

CODE = '''"""A module."""
class A:
    """A class."""
    def f(self, x=0, *, y, z=None):
        """A method."""
        return f"{x!r:>{y}} é {z=}" "text", {**x, 1: b""}  # a remark
'''


@pytest.fixture
def hashed(tmp_path, monkeypatch):
    """The hash of transkg.stage, once these files are written into a package of the test's own."""

    def forget():
        for member in vars(fingerprints).values():
            if hasattr(member, "cache_clear"):
                member.cache_clear()

    def hashed(files):
        for name, text in files.items():
            write_text(tmp_path / "transkg" / name, text)
        forget()
        return fingerprints.code_hash("transkg.stage")

    monkeypatch.setattr(fingerprints, "PACKAGE", tmp_path / "transkg")
    yield hashed
    forget()


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("a remark", "another", False),
        ('"""A module."""', "", False),
        ("A class.", "Reworded.", False),
        ('"""A method."""', "\n", False),
        ("x=0", "x = 0", False),
        ("x=0", "x=False", True),
        ("x=0", "x=None", True),
        ("y, z=None", "y=None, z", True),
        ('"text"', '"other"', True),
        ("!r", "!s", True),
    ],
)
def test_only_a_change_of_meaning_counts(hashed, old, new, counts):
    assert old in CODE
    assert (hashed({"stage.py": CODE}) != hashed({"stage.py": CODE.replace(old, new)})) == counts


def test_the_hash_is_the_same_in_every_python(hashed):
    """Projects share their lock files between machines. This value is that of Python 3.14."""
    assert hashed({"stage.py": CODE}) == "8967d91c38392ac7"


@pytest.mark.parametrize(
    ("opening", "counts"),
    [
        ("from transkg.plugins import load", True),
        ("from transkg import plugins", True),
        ("import os", False),
    ],
)
def test_a_module_that_is_loaded_by_name_counts_with_its_imports(hashed, opening, counts):
    first = hashed({"stage.py": "import transkg.readers", "readers/__init__.py": opening})
    second = hashed({"readers/new.py": "import transkg.helper", "helper.py": "A = 1"})
    assert len({first, second, hashed({"helper.py": "A = 2"})}) == (3 if counts else 1)


def test_versions_are_found_without_importing_the_libraries():
    script = """import sys
from transkg.stages.fingerprints import library_versions
names = library_versions("transkg.stages.train")
print("torch" in names, "rdflib" in names, bool(names.keys() & sys.modules.keys()))"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT / "pipeline")
    assert printed.split() == [b"True", b"False", b"False"]
