"""Passing on a result that must first be made."""

from collections.abc import Callable

from studio.runtime.progress import Progress
from studio.ui.desk import Desk
from studio.ui.picture import Picture


def send_when_made(
    desk: Desk, work: Callable[[Progress], Picture], deliver: Callable[[Picture], object], message: str
) -> None:
    """On the lane that the window waits for before it closes, since the result may be bound for a file."""
    history = desk.history

    def done(picture: Picture) -> None:
        if desk.history is history:
            deliver(picture)
        else:
            desk.warn("The picture was not sent, because another drawing was opened first.")

    desk.exporting.submit(work, done, message)
