"""Potrace's outline of the ink. potracer is pure Python, so it runs in processes of its own."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from queue import SimpleQueue
from typing import Any

import numpy as np

from studio.runtime.progress import Progress
from studio.runtime.worker import Worker

_WORKER = "studio.assistants.lines.vector.potrace_worker"
_FAILURE = "Tracing stopped: its worker process ended, perhaps for lack of memory."
_MOST_WORKERS = 8
_PIECE = 2000  # boundary points in one request
_WORTH_A_WORKER = 6000  # boundary points that take as long as starting one


def trace_outlines(ink: np.ndarray, progress: Progress) -> list[np.ndarray]:
    """The closed curves that one potracer call gives at its defaults; fill them by the even-odd rule."""
    mask = ink > 127
    if not mask.any():
        return []
    length = np.count_nonzero(mask[1:] != mask[:-1]) + np.count_nonzero(mask[:, 1:] != mask[:, :-1])
    count = min(os.cpu_count() or 1, _MOST_WORKERS, int(length) // _WORTH_A_WORKER + 1)
    with _workers(count) as workers:
        [boundaries] = workers.answers(
            [("boundaries", np.packbits(mask, axis=1), mask.shape[1])], progress, 0, 0.1
        )
        order = sorted(range(len(boundaries)), key=lambda index: -len(boundaries[index][0]))
        pieces: list[list[Any]] = []
        size = _PIECE
        for index in order:  # the longest first, so that the workers finish together
            if size >= _PIECE:
                pieces.append([])
                size = 0
            pieces[-1].append(boundaries[index])
            size += len(boundaries[index][0])
        fitted = workers.answers([("curves", piece) for piece in pieces], progress, 0.1, 1)
    curves = [curve for piece in fitted for curve in piece]
    return [curves[index] for index in np.argsort(order)]


class _Workers:
    def __init__(self, threads: ThreadPoolExecutor) -> None:
        self._threads = threads
        self.idle: SimpleQueue[Worker] = SimpleQueue()

    def answers(
        self, requests: list[tuple[Any, ...]], progress: Progress, start: float, stop: float
    ) -> list[Any]:
        futures = [self._threads.submit(self._ask, request) for request in requests]
        waiting = set(futures)
        while waiting:
            progress.report(stop - (stop - start) * len(waiting) / len(futures), "Tracing outlines")
            waiting = wait(waiting, timeout=0.05).not_done
        return [future.result() for future in futures]

    def _ask(self, request: tuple[Any, ...]) -> Any:
        worker = self.idle.get()
        try:
            return worker.ask(*request)
        finally:
            self.idle.put(worker)


@contextmanager
def _workers(count: int) -> Iterator[_Workers]:
    with ExitStack() as stack:
        workers = _Workers(threads := ThreadPoolExecutor(count))
        stack.callback(threads.shutdown, cancel_futures=True)
        for _ in range(count):
            workers.idle.put(worker := Worker(_WORKER, _FAILURE))
            stack.callback(worker.close)
        yield workers
