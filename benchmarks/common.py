"""What the benchmarks share."""

import functools
import json
import os
import platform
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

import psutil

ROOT = Path(__file__).parent.parent
TRANSKG = ("-c", "from transkg.cli import main; main()")


class Measured(NamedTuple):
    seconds: float
    memory: float  # GiB at the peak, of the process and its workers together
    output: str


def timed(work, *arguments, **options):
    start = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - start, result


def age():
    """Seconds since this process began, its imports included."""
    return time.time() - float(os.environ["LAUNCHED"])


def measure(folder, *arguments, cache=None):
    """Run Python in a new process. `cache` is the folder for its compiled code."""
    start, peak = time.time(), 0
    extra = {"LAUNCHED": str(start)} | ({"TRANSKG_COMPILED": str(cache)} if cache else {})
    with TemporaryFile("w+") as output:
        command = [sys.executable, *map(str, arguments)]
        process = psutil.Popen(command, cwd=folder, stdout=output, env=os.environ | extra)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.1)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return Measured(time.time() - start, peak / 2**30, output.read())


def in_new_process(module, function, cache=None, **arguments):
    """What a function of these benchmarks returns, with its process's `seconds` and `memory`."""
    call = f"import json, {module}; print(json.dumps({module}.{function}(**{arguments!r})))"
    seconds, memory, output = measure(Path(__file__).parent, "-c", call, cache=cache)
    return json.loads(output.splitlines()[-1]) | {"seconds": seconds, "memory": memory}


def prepare(dataset, folder):
    """Save the split of a built-in dataset, or of a folder of split tables, and return its place."""
    from transkg.graph.split import split
    from transkg.settings.data import BUILT_IN, SourceSettings, SplitSettings
    from transkg.sources.dataset import read_dataset

    source = None if dataset in BUILT_IN else SourceSettings(splits=dataset)
    with TemporaryDirectory() as scratch:
        graph, _ = read_dataset(dataset, source, Path(scratch))
    split(graph, SplitSettings()).save(place := Path(folder, Path(dataset).name))
    return str(place)


def hardware():
    info = Path("/proc/cpuinfo")
    named = info.exists() and re.search(r"model name\s*: (.+)", info.read_text())
    cores = os.environ.get("OMP_NUM_THREADS") or psutil.cpu_count()
    return f"{named[1] if named else platform.processor()}, {cores} cores"


@functools.cache
def commit():
    git = ["git", "rev-parse", "--short", "HEAD"]
    return subprocess.run(git, cwd=ROOT, capture_output=True, text=True).stdout.strip()


def duration(seconds):
    if seconds < 1:
        return f"{1000 * seconds:.{int(seconds < 0.01)}f} ms"
    return f"{seconds:,.{int(seconds < 100)}f} s"
