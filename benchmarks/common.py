"""What the benchmarks share."""

import platform
import re
import time
from pathlib import Path

import psutil


def timed(work, *arguments, **options):
    start = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - start, result


def hardware():
    info = Path("/proc/cpuinfo")
    named = info.exists() and re.search(r"model name\s*: (.+)", info.read_text())
    return f"{named[1] if named else platform.processor()}, {psutil.cpu_count()} cores"
