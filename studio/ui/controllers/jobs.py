"""Work off the interface thread."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from studio.errors import Cancelled, InkdeskError, is_out_of_memory
from studio.runtime import tuning
from studio.runtime.progress import Progress

T = TypeVar("T")

GRACE_SECONDS = 0.3  # a superseded job that ends within this still shows its result
_YIELD_SECONDS = 1.0  # bounded, in case the background job holds a lock that the other one wants
_REPORT_SECONDS = 0.05


class Policy(Enum):
    NEWEST = auto()  # a new request replaces the waiting one and soon stops the running one
    BACKGROUND = auto()  # like NEWEST, pauses for NEWEST jobs, and outlives the drawing
    QUEUE = auto()  # every request runs, in order, and outlives the drawing


def explain(error: BaseException) -> str:
    """A sentence for the user."""
    if isinstance(error, InkdeskError):
        return str(error)
    if is_out_of_memory(error):
        return "There is not enough memory for this. Close other programs or use a smaller picture."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    logging.getLogger(__name__).error("Unexpected failure", exc_info=error)
    return f"Something went wrong, and your drawing is unchanged. {type(error).__name__}: {error}"


class _JobProgress(Progress):
    def __init__(self, listener: Callable[[float, str], None], turn: threading.Event | None) -> None:
        super().__init__(listener)
        self.deadline = float("inf")
        self._turn = turn

    def check(self) -> None:
        if self._turn:
            self._turn.wait(_YIELD_SECONDS)
        if time.monotonic() > self.deadline:
            self.cancel()
        super().check()


@dataclass
class Job:
    work: Callable[[Progress], Any]
    done: Callable[[Any], object] | None
    failed: Callable[[str], object] | None
    message: str
    progress: _JobProgress
    ended: bool = False

    @property
    def pending(self) -> bool:
        """Whether its result is still to come, or is being delivered."""
        return not (self.ended or self.progress.cancelled)

    def cancel(self) -> None:
        """None of its callbacks will be called."""
        self.progress.cancel()


class JobQueue(QObject):
    """Runs one job at a time on a thread of its own. Callbacks and signals come on the UI thread."""

    busy_changed = Signal(bool)
    progressed = Signal(float, str)  # fraction done, message
    failed = Signal(str)
    _reported = Signal(float, str)
    _ended = Signal(object, object)  # result, message of a failure

    def __init__(self, jobs: "Jobs", policy: Policy) -> None:
        super().__init__(jobs)
        self.policy = policy
        self._jobs = jobs
        # One lasting thread: torch keeps its kernel caches and its OpenMP team per thread.
        self._thread = ThreadPoolExecutor(1, "inkdesk-job")
        self._waiting: deque[Job] = deque()
        self._running: Job | None = None
        self._afterwards: list[Callable[[], object]] = []
        self._delivering = False
        self._last_report = 0.0, ""
        self._reported.connect(self.progressed, Qt.ConnectionType.QueuedConnection)
        self._ended.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._running is not None or bool(self._waiting)

    def submit(
        self,
        work: Callable[[Progress], T],
        done: Callable[[T], object] | None = None,
        message: str = "",
        failed: Callable[[str], object] | None = None,
        first: bool = False,
    ) -> Job:
        """Runs `work(progress)`, which must touch no widget, then `done(result)`.

        A failure goes to `failed(message)` if that is given, and else to the `failed` signal.
        `first` jumps the queue.
        """
        turn = self._jobs.quiet if self.policy is Policy.BACKGROUND else None
        job = Job(work, done, failed, message, _JobProgress(self._report, turn), ended=self._jobs.closed)
        if job.ended:
            return job
        if self.policy is not Policy.QUEUE:
            self._drop_waiting()
        if self.policy is not Policy.QUEUE and self._running:
            progress = self._running.progress
            progress.deadline = min(progress.deadline, time.monotonic() + GRACE_SECONDS)
        self._waiting.insert(0 if first else len(self._waiting), job)
        if not self._running and not self._delivering:
            self._start_next()
            self.busy_changed.emit(True)
        return job

    def when_idle(self, then: Callable[[], object]) -> None:
        """Calls `then` once no job is left, however they end: at once, if there is none."""
        if self.busy:
            self._afterwards.append(then)
        else:
            then()

    def cancel(self) -> None:
        """No callback of any request made so far will be called."""
        self._drop_waiting()
        if self._running:
            self._running.cancel()

    def close(self) -> None:
        self.cancel()
        self._thread.shutdown(wait=False)

    def join(self) -> None:
        self._thread.shutdown()

    def _drop_waiting(self) -> None:
        while self._waiting:
            self._waiting.pop().cancel()

    def _start_next(self) -> None:
        self._running = job = self._waiting.popleft()
        self._jobs.recount()
        self.progressed.emit(0.0, job.message)
        self._thread.submit(self._run, job)

    def _report(self, fraction: float, message: str) -> None:
        when, last = self._last_report
        if message != last or time.monotonic() - when > _REPORT_SECONDS:
            self._last_report = time.monotonic(), message
            self._reported.emit(fraction, message)

    def _run(self, job: Job) -> None:
        result = problem = None
        try:
            result = job.work(job.progress) if job.pending else None
        except Cancelled:
            job.cancel()
        except Exception as error:
            problem = explain(error)
        # Boxed, since Qt would turn a bare dict or list into a container of its own.
        self._ended.emit(lambda: result, problem)

    def _finish(self, result: Callable[[], object], problem: str | None) -> None:
        assert self._running
        job, self._running = self._running, None
        self._jobs.recount()
        # The next job starts after the callback, so that it sees what the callback changed.
        self._delivering = True
        try:
            if job.pending and problem is not None:
                (job.failed or self.failed.emit)(problem)
            elif job.pending and job.done:
                job.done(result())
        finally:
            self._delivering, job.ended = False, True
            if self._waiting:
                self._start_next()
            else:
                self.busy_changed.emit(False)
        while self._afterwards and not self.busy and not self._jobs.closed:
            self._afterwards.pop(0)()


class Jobs(QObject):
    """All the queues of one window."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.closed = False
        self.quiet = threading.Event()  # set while no interactive job runs
        self.quiet.set()
        self.queues: list[JobQueue] = []
        self._rest = QTimer(self, singleShot=True, interval=tuning.IDLE_MS)
        self._rest.timeout.connect(tuning.release_memory)

    @property
    def busy(self) -> bool:
        return any(queue.busy for queue in self.queues)

    def queue(self, policy: Policy = Policy.NEWEST) -> JobQueue:
        self.queues.append(JobQueue(self, policy))
        return self.queues[-1]

    def recount(self) -> None:
        (self._rest.stop if self.busy else self._rest.start)()
        if any(queue.busy and queue.policy is Policy.NEWEST for queue in self.queues):
            self.quiet.clear()
        else:
            self.quiet.set()

    def cancel_interactive(self) -> None:
        for queue in self.queues:
            if queue.policy is Policy.NEWEST:
                queue.cancel()

    def close(self) -> None:
        """Stops everything, without waiting."""
        self.closed = True
        for queue in self.queues:
            queue.close()
        self.quiet.set()

    def join(self) -> None:
        for queue in self.queues:
            queue.join()
