"""One job through the API, the command and the window, each in a fresh process, beside its baseline."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.harness import Result, isolated, peak_megabytes, python, timed

if TYPE_CHECKING:
    from studio.ui.app.window import Window

Step = tuple[str, Callable[[], object]]


@dataclass(frozen=True)
class Job(ABC):
    title: str
    source: Path  # what else it reads and writes lies beside this
    with_peer: bool = True

    @abstractmethod
    def api(self) -> Callable[[], object]:
        """The call, with its input read."""

    @abstractmethod
    def command(self) -> Sequence[str | Path]:
        """The arguments of `inkdesk`."""

    @abstractmethod
    def window(self, window: "Window") -> Iterator[Step]:
        """What the user does. Each step is timed from the start of the first, and the last ends the job."""

    @abstractmethod
    def peer(self) -> Sequence[str | Path]:
        """The arguments of `benchmarks.peers`."""

    def peer_before_command(self) -> Sequence[str | Path]:
        """The peer for an earlier step, if the command does one that the other routes don't."""
        return ()

    def home(self) -> Path | None:
        """The window's data folder, if it is not to be a fresh one."""
        return None


def peer_seconds(*arguments: str | Path) -> tuple[float, float]:
    """With everything loaded, and as a whole command."""
    ran = python("benchmarks.peers", *arguments)
    warm, repeating = map(float, ran.output.split())
    return warm, ran.seconds - repeating


def every_route(job: Job) -> Iterator[Result]:
    warm, whole = peer_seconds(*job.peer()) if job.with_peer else (None, None)
    yield replace(isolated(_through_api, job)[0], baseline=warm)
    if whole and (earlier := job.peer_before_command()):
        whole += peer_seconds(*earlier)[1]
    ran = python("studio", *job.command())
    yield Result(f"{job.title}, command", ran.seconds, whole, ran.megabytes)
    *early, last = isolated(_through_window, job)
    yield from (*early, replace(last, baseline=warm))


def _through_api(job: Job) -> Iterator[Result]:
    yield Result(f"{job.title}, API", timed(job.api()), megabytes=peak_megabytes())


def _through_window(job: Job) -> Iterator[Result]:
    """The time is that of a second run. Memory is the first's, and the stall the worse of the two."""
    first, second = _steps(job), _steps(job)
    for (name, (_, stall, megabytes)), (seconds, again, _) in zip(
        first.items(), second.values(), strict=True
    ):
        yield Result(f"{job.title}, window: {name}", seconds, None, megabytes, max(stall, again))


def _steps(job: Job) -> dict[str, tuple[float, float, float]]:
    from benchmarks.driving import finish, opened_window

    steps, seconds = {}, 0.0
    with opened_window(job.home()) as window:
        for name, action in job.window(window):
            wait = finish(window, action)
            seconds += wait.seconds
            steps[name] = seconds, wait.stall, peak_megabytes()
    return steps
