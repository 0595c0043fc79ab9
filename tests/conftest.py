import os
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from transkg import cli
from transkg.caching import compiled_folder
from transkg.compiling import inductor

os.environ.setdefault("PYSTOW_HOME", tempfile.mkdtemp())  # where importing PyKEEN makes folders
# Each test has a cache folder of its own, but compiling for each would take too long.
os.environ.setdefault("TRANSKG_COMPILED", str(compiled_folder()))


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch, tmp_path):
    """An empty mirror and cache, so that no test can reach the network or the user's files."""
    monkeypatch.setenv("TRANSKG_MIRROR", str(tmp_path / "mirror"))
    monkeypatch.setenv("TRANSKG_CACHE", str(tmp_path / "cache"))


@pytest.fixture(autouse=True)
def notices_come_again():
    inductor._say_once.cache_clear()


@pytest.fixture(scope="session")
def real_data():
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("TRANSKG_TEST_DATA", default))
    if not folder.is_dir():
        pytest.skip("needs the real dumps and benchmarks; set TRANSKG_TEST_DATA to their folder")
    return folder


settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "long", settings.get_profile("seeded"), derandomize=False, max_examples=3000
)
settings.load_profile("seeded")  # for a longer search: pytest --hypothesis-profile long


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys):
    """Runs `transkg` in a new folder. Gives its output or, if it is to fail, its message."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["transkg", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            cli.run()
        output = capsys.readouterr()
        assert ended.value.code == status, output.err
        return output.err if status else output.out

    return run
