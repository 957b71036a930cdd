"""Opening and saving the drawing. Files are read and written off the UI thread."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from studio.document import Document, PaintLayer
from studio.document.paper import on_paper
from studio.errors import InkdeskError
from studio.files import LAYERED_SUFFIXES
from studio.files.location import Location, modified_at
from studio.paths import RESOURCES
from studio.ui.controllers import file_dialogs
from studio.ui.controllers.document import DocumentController
from studio.ui.controllers.jobs import Policy
from studio.ui.widgets import basics

if TYPE_CHECKING:
    from studio.files.drawings import Opened

Then = Callable[[], object] | None

ADD_FLATTENED = "Add the Flattened Picture"
_MAX_RECENT_FILES = 10


def _read(path: Path) -> "Opened":
    from studio.files.drawings import open_drawing

    opened = open_drawing(path)
    if path.suffix.lower() in LAYERED_SUFFIXES - {".svg"}:
        return opened
    return replace(opened, document=on_paper(opened.document))


def _holds_more(path: Path) -> bool:
    """Than one flat picture: layers, or other pages."""
    from studio.files.pictures import count_pages

    with suppress(InkdeskError):
        return path.suffix.lower() in {*LAYERED_SUFFIXES, ".pdf"} or count_pages(path) > 1
    return False


def write(document: Document, path: Path) -> None:
    from studio.files.drawings import save_drawing

    save_drawing(document, path)


class FileController(QObject):
    changed = Signal()  # the name, or whether there is unsaved work
    written = Signal()  # on the thread that writes, the moment that a save is on disk

    def __init__(self, window: QWidget, controller: DocumentController) -> None:
        super().__init__(window)
        self._window, self._controller = window, controller
        self.location = Location()
        self._saved: Document | None = controller.document
        self.reading = controller.jobs.queue(Policy.QUEUE)
        self.writing = controller.jobs.queue(Policy.QUEUE)
        self.reading.failed.connect(controller.warn)
        self.writing.failed.connect(self._report_failure)
        controller.exporting.failed.connect(lambda message: basics.ask(window, message, "", cancel="OK"))
        controller.changed.connect(self.changed)

    @property
    def name(self) -> str:
        return self.location.name

    @property
    def path(self) -> Path | None:
        return self.location.path

    @property
    def modified(self) -> bool:
        now, saved = self._controller.document, self._saved
        return not (saved and now.layers is saved.layers and (now.rect, now.dpi) == (saved.rect, saved.dpi))

    @property
    def recent(self) -> list[Path]:
        return [Path(name) for name in self._controller.settings.get("recent", list[str]())]

    def when_idle(self, then: Callable[[], object]) -> None:
        """Calls `then` once the stroke in hand and all edits are in the drawing, and no save is under way."""
        self._controller.interrupted.emit()
        if pending := next((queue for queue in (self._controller.edits, self.writing) if queue.busy), None):
            pending.when_idle(lambda: self.when_idle(then))
        else:
            then()

    def when_safe(self, then: Callable[[], object], quitting: bool = False) -> None:
        """Calls `then` once no work would be lost with this drawing; never, if the user cancels."""

        def check() -> None:
            question, detail = f"Save the changes to “{self.name}”?", "They will be lost otherwise."
            if quitting and self._controller.exporting.busy:
                self._controller.exporting.when_idle(lambda: self.when_safe(then, quitting))
            elif not self.modified:
                then()
            elif (choice := basics.ask(self._window, question, detail, "Save", "Discard")) == "Save":
                self.save(lambda: self.when_safe(then, quitting))
            elif choice:
                then()

        self.when_idle(check)

    def start(self, document: Document, location: Location | None = None, saved: bool = True) -> None:
        """Opens a drawing, with no questions asked."""
        self._controller.interrupted.emit()
        self.location, self._saved = location or Location(), document if saved else None
        self._controller.open(document)

    def choose_and_open(self) -> None:
        if path := file_dialogs.choose_picture(self._window, self._controller.settings, drawings=True):
            self.open(path)

    def open(self, path: Path, then: Then = None) -> None:
        path, known = path.absolute(), self.location.stamp

        def show(stamp: float | None, opened: "Opened") -> None:
            if path == self.path and self.location.stamp not in (
                stamp,
                known,
            ):  # saved over since it was read
                self.open(path, then)
                return
            self.start(
                opened.document,
                Location(path.stem, opened.save_path, stamp, None if opened.save_path else path),
            )
            self._remember(path)
            if opened.losses:
                self._report_losses(path, opened)
            if then:
                then()

        def arrive(read: "tuple[float | None, Opened]") -> None:
            self.when_safe(lambda: show(*read))

        # Not during a save: on Windows, a file that is being read can't be replaced.
        self.when_idle(
            lambda: self.reading.submit(
                lambda _: (modified_at(path), _read(path)), arrive, f"Opening {path.name}"
            )
        )

    def open_sample(self, then: Callable[[], object]) -> None:
        def show(opened: "Opened") -> None:
            self.start(opened.document, Location("Sample fox"))
            then()

        self.reading.submit(
            lambda _: _read(RESOURCES / "sample.ora"), lambda it: self.when_safe(lambda: show(it))
        )

    def save(self, then: Then = None) -> None:
        self.when_idle(lambda: self._save(then))

    def save_as(self, then: Then = None) -> None:
        if path := self.choose_target("Save", {".ora": "OpenRaster drawing"}):
            self.when_idle(lambda: self._write(path.absolute(), then))

    def choose_target(self, title: str, kinds: Mapping[str, str], stem: str = "") -> Path | None:
        """Asks where to write, and refuses the file that the drawing came from if that holds more."""
        stem, source = stem or self.name, self.location.source
        path = file_dialogs.choose_target(self._window, self._controller.settings, title, stem, kinds)
        with suppress(OSError):
            if path and source and path.samefile(source) and _holds_more(source):
                self._report_failure(
                    f"“{path.name}” may hold more than Inkdesk would write back. Choose another name."
                )
                return None
        return path

    def _save(self, then: Then) -> None:
        choice: str | None = "Replace" if self.path else "Save As…"
        if self.path and modified_at(self.path) not in (None, self.location.stamp):
            question = f"“{self.path.name}” was changed by another program or window."
            choice = basics.ask(
                self._window, question, "Replacing it loses those changes.", "Save As…", "Replace"
            )
        if self.path and choice == "Replace":
            self._write(self.path, then)
        elif choice:
            self.save_as(then)

    def _write(self, path: Path, then: Then) -> None:
        document, history = self._controller.document, self._controller.history

        def work(_: object) -> float | None:
            write(document, path)
            self.written.emit()
            return modified_at(path)

        def done(stamp: float | None) -> None:
            if self._controller.history is history:  # still the same drawing
                self.location, self._saved = Location(path.stem, path, stamp, self.location.source), document
                self.changed.emit()
            self._remember(path)
            self._controller.say(f"Saved {path.name}")
            if then:
                then()

        self.writing.submit(work, done, f"Saving {path.name}")

    def _report_losses(self, path: Path, opened: "Opened") -> None:
        """If the layers look different from the file's own flattened picture, offers that as a top layer."""
        from studio.files.importing import to_tiles

        question, flattened = f"Not everything in “{path.name}” could be kept.", opened.flattened
        detail = f"{basics.bullets(opened.losses)}\n\nThat file stays as it is: Save will ask for a new name."
        if flattened is None:
            basics.ask(self._window, question, detail, cancel="OK")
        elif basics.ask(self._window, question, detail, ADD_FLATTENED, cancel="Layers Only"):

            def with_picture(document: Document) -> Document:
                layer = PaintLayer("Flattened picture", to_tiles(flattened))
                return replace(document, layers=(*document.layers, layer), active_id=layer.id)

            self._controller.edit("Add flattened picture", with_picture)

    def _report_failure(self, message: str) -> None:
        """In a box, since a missed message here would cost work."""
        basics.ask(
            self._window, message, "Your drawing is still here, and any older file is as it was.", cancel="OK"
        )

    def _remember(self, path: Path) -> None:
        paths = [path, *(other for other in self.recent if other != path)]
        self._controller.settings.set("recent", [str(other) for other in paths[:_MAX_RECENT_FILES]])
        self._controller.settings.set("folder", str(path.parent))
