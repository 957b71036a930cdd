"""Clocks for the benchmarks. Each benchmark module has `run(data, folder) -> Iterator[Result]`.

Peak memory comes from `resource`, so they need Linux or macOS.
"""

import multiprocessing
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

_BUDGET_SECONDS = 2.0


@dataclass(frozen=True)
class Result:
    name: str  # what was timed, through what, at which size
    seconds: float
    baseline: float | None = None  # the peer's seconds, measured in the same run
    megabytes: float | None = None  # the process's peak memory
    stall: float | None = None  # the longest that the window was held up


class ProcessRun(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def timed(work: Callable[[], object], warm_up: bool = True, max_calls: int = 15) -> float:
    """Median seconds of up to `max_calls` calls: as many as begin within two seconds."""
    if warm_up:
        work()
    times: list[float] = []
    while len(times) < max_calls and sum(times) < _BUDGET_SECONDS:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def peak_megabytes(who: int = resource.RUSAGE_SELF) -> float:
    return resource.getrusage(who).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def isolated(work: Callable[..., Iterable[Any]], *arguments: object) -> list[Any]:
    """What `work` yields in a fresh process. A fork server's child starts with no peak of its parent's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_listed, work, *arguments).result()


def python(module: str, *arguments: str | Path) -> ProcessRun:
    """One whole `python -m`."""
    return isolated(_python, [sys.executable, "-m", module, *map(str, arguments)])[0]


def _listed(work: Callable[..., Iterable[Any]], *arguments: object) -> list[Any]:
    return list(work(*arguments))


def _python(line: list[str]) -> list[ProcessRun]:
    began = time.perf_counter()
    ended = subprocess.run(line, capture_output=True, text=True)
    if ended.returncode:
        raise RuntimeError(f"{' '.join(line)} failed:\n{ended.stderr}")
    return [ProcessRun(time.perf_counter() - began, peak_megabytes(resource.RUSAGE_CHILDREN), ended.stdout)]
