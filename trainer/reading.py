"""Reading a training folder's files."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from studio.errors import InkdeskError

READERS = 8  # each holds a whole photo
T = TypeVar("T")
R = TypeVar("R")


def read_all(read: Callable[[T], R], items: Sequence[T], problems: list[str]) -> list[R]:
    """Read in parallel, adding each failure to `problems`."""
    with ThreadPoolExecutor(READERS) as pool:
        jobs = [pool.submit(read, item) for item in items]
    results = []
    for job in jobs:
        try:
            results.append(job.result())
        except InkdeskError as error:
            problems.append(str(error))
    return results
