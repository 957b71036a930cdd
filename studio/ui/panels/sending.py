"""Passing on a result that must first be made."""

from collections.abc import Callable

from studio.assistants.picture import Picture
from studio.runtime.progress import Progress
from studio.ui.controllers.document import DocumentController


def send_when_made(
    controller: DocumentController,
    work: Callable[[Progress], Picture],
    deliver: Callable[[Picture], object],
    message: str,
) -> None:
    """On the queue that the window waits for before it closes, since the result may be bound for a file."""
    history = controller.history

    def done(picture: Picture) -> None:
        if controller.history is history:
            deliver(picture)
        else:
            controller.warn("The picture was not sent, because another drawing was opened first.")

    controller.exporting.submit(work, done, message)
