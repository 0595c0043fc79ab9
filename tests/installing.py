"""transkg as a user has it: installed from a wheel or a git URL, outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from projects import ROOT


def call(command, folder, environment=None):
    done = subprocess.run(command, cwd=folder, env=environment, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def installed(folder, from_git):
    """The variables of a new environment, which borrows only the dependencies of this one."""
    source = folder / "source"
    for name in call(
        ["git", "ls-files", "--cached", "--others", "--exclude-standard"], ROOT
    ).splitlines():
        if (ROOT / name).exists():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name, follow_symlinks=False)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    if from_git:
        author = "-c user.name=Test -c user.email=test@example.org"
        call(["sh", "-c", f"git init -q && git add -A && git {author} commit -qm Test"], source)
        package = f"git+{source.as_uri()}"
    else:
        call([*pip, "wheel", *offline, "--wheel-dir", folder, source], folder)
        (package,) = folder.glob("*.whl")

    venv.create(home := folder / "venv", symlinks=True)
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    environment = {
        k: v for k, v in os.environ.items() if k != "PYTHONPATH" and not k.startswith("GIT_")
    }
    call(
        [home / "bin/python", *pip[1:], "install", "--ignore-installed", *offline, package],
        folder,
        environment,
    )
    shutil.rmtree(source)
    path = os.pathsep.join(
        [str(home / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    return environment | {
        "PATH": path,
        "GIT_CONFIG_GLOBAL": os.devnull,
        "DVC_SITE_CACHE_DIR": str(folder / "dvc-site-cache"),
    }
