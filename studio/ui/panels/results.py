"""Getting the full-size result out of a photo panel, in its place, whatever the user does meanwhile."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject

from studio.assistants.picture import Picture
from studio.document import Document
from studio.document.placing import with_pictures
from studio.runtime.progress import Progress
from studio.ui.controllers.document import Change
from studio.ui.panels.base import Panel
from studio.ui.panels.origin import Origin, Whereabouts
from studio.ui.panels.sending import send_when_made
from studio.ui.widgets.pictures import PictureView

Maker = Callable[[Progress], list[Picture]]  # a job that gives the result's layers, bottom first


class Results(QObject):
    """Set `origin` whenever the panel's photo changes."""

    def __init__(self, panel: Panel, step: str, message: str, *thumbnails: PictureView) -> None:
        """`step` names the undo step, and `message` the wait. `thumbnails` are dragged out of the panel."""
        super().__init__(panel)
        self.origin: Origin | None = None
        self._panel, self._controller, self._step, self._message = panel, panel.controller, step, message
        self._thumbnails = thumbnails
        self._locating = self._controller.jobs.queue()
        self._controller.changed.connect(self._notice)

    def apply(self, make: Maker, then: Callable[[], object]) -> None:
        """As an edit, which saving, opening and quitting wait for, and which undo takes back."""
        controller, origin = self._controller, self.origin
        assert origin

        def work(progress: Progress) -> tuple[list[Picture], bool]:
            return make(progress), bool(origin.photo.at or origin.find(controller.document).at)

        def add(made: tuple[list[Picture], bool]) -> None:
            pictures, has_place = made
            if has_place:
                controller.edit(self._step, lambda document: _with_result(document, pictures, origin))
            else:
                controller.place(self._step, pictures)
            then()

        controller.edits.submit(work, add, self._message)

    def send(self, make: Maker, deliver: Callable[[Picture], object]) -> None:
        controller, origin = self._controller, self.origin
        assert origin

        def work(progress: Progress) -> Picture:
            (picture,) = make(progress)
            return origin.result(picture, origin.find(controller.document).at)

        send_when_made(controller, work, deliver, self._message)

    def place_thumbnails(self) -> None:
        """Tells them where the photo is now, which is where they land when they are dragged."""
        origin, document = self.origin, self._controller.document

        def tell(found: Whereabouts) -> None:
            for view in self._thumbnails:
                if origin and origin is self.origin and view.picture:
                    view.picture = origin.result(view.picture, found.at)

        if origin and origin.on_canvas and self._panel.in_front:
            self._locating.submit(lambda _: origin.find(document), tell)

    def _notice(self, change: Change) -> None:
        if change.new.layers is not change.old.layers:
            self.place_thumbnails()


def _with_result(document: Document, pictures: list[Picture], origin: Origin) -> Document:
    """A layer that the photo is the whole of gives way: it is hidden, and the result goes just above it."""
    at, source = origin.find(document)
    if source:
        document = replace(document.with_layer(source.id, visible=False), active_id=source.id)
    return with_pictures(document, [(picture.name, picture.pixels, at) for picture in pictures])
