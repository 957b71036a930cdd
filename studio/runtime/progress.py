"""The link between a running job and whoever waits for it."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from studio.errors import Cancelled

T = TypeVar("T")


class Progress:
    """Carries progress out of a job and cancellation into it. `Progress()` is a silent one."""

    def __init__(self, listener: Callable[[float, str], None] | None = None) -> None:
        """`listener` gets the fraction done and a message, on the job's thread."""
        self._listener = listener
        self.cancelled = False

    def cancel(self) -> None:
        """Make the job raise `Cancelled` at its next report. Safe from any thread."""
        self.cancelled = True

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def report(self, fraction: float, message: str = "") -> None:
        self.check()
        if self._listener:
            self._listener(fraction, message)

    def over(self, items: Sequence[T], message: str = "") -> Iterator[T]:
        """Yield each item, reporting before it."""
        for done, item in enumerate(items):
            self.report(done / len(items), message)
            yield item
