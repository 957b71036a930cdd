"""Clocks for the benchmarks. Each benchmark module has `run(data: Path) -> Iterator[Result]`."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Result:
    name: str  # what was timed, through what, at which size
    seconds: float
    baseline: float | None = None  # the peer's seconds, measured in the same run
    megabytes: float | None = None  # peak memory


def timed(work: Callable[[], object], repeats: int = 5, warm_up: bool = True) -> float:
    """Median seconds of a call."""
    if warm_up:
        work()
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


# A child's peak memory starts at its parent's, so a small process stands in between.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def command(name: str, *arguments: str | Path) -> Result:
    """Time and peak memory of one whole `inkdesk` command. Needs Linux or macOS."""
    line = [sys.executable, "-S", "-c", _MEASURE, sys.executable, "-m", "studio", *map(str, arguments)]
    began = time.perf_counter()
    peak = int(subprocess.run(line, check=True, capture_output=True).stdout)
    seconds = time.perf_counter() - began
    return Result(name, seconds, megabytes=peak / (1e6 if sys.platform == "darwin" else 1e3))
