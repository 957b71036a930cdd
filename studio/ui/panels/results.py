"""Getting the full-size result out of a panel, whatever the user does while it is made."""

from collections.abc import Callable
from typing import TypeVar

from studio.document import Document, Layer, Tiles
from studio.runtime.progress import Progress
from studio.ui.desk import Desk
from studio.ui.picture import Picture

T = TypeVar("T")


def send_when_made(
    desk: Desk, work: Callable[[Progress], T], deliver: Callable[[T], object], message: str
) -> None:
    """On the lane that the window waits for before it closes, since the result may be bound for a file."""
    history = desk.history

    def done(result: T) -> None:
        if desk.history is history:
            deliver(result)
        else:
            desk.warn("The picture was not sent, because another drawing was opened first.")

    desk.exporting.submit(work, done, message)


def whereabouts(document: Document, photo: Picture) -> tuple[tuple[int, int] | None, Layer | None]:
    """A photo's corner now, and the layer that it is the whole of, if any. Slow: call it in a job.

    The layer is known by its pixels, which outlast moving, cropping, undo and reopening.
    """
    found = [
        ((rect.x, rect.y), layer)
        for layer in (document.leaves() if photo.at else ())
        for rect in {layer.tiles.bounds, layer.tiles.bounds & document.rect}
        if (rect.width, rect.height) == photo.size
        and layer.tiles.cropped(rect) == Tiles.from_array(photo.pixels, rect.x, rect.y)
    ]
    return max(
        found,
        key=lambda it: (it[1].name == photo.name, it[0] == photo.at, it[1].visible),
        default=(photo.at, None),
    )
