"""Opening and saving the drawing. Files are read and written off the UI thread."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from studio.document import Document
from studio.document.paper import on_paper
from studio.files import LAYERED_SUFFIXES
from studio.paths import RESOURCES
from studio.ui.controllers.document import DocumentController
from studio.ui.controllers.jobs import Policy
from studio.ui.dialogs import file_dialogs
from studio.ui.widgets import basics

if TYPE_CHECKING:
    from studio.files.drawings import Opened

Then = Callable[[], object] | None

_MOST_RECENT = 10


def _read(path: Path) -> "Opened":
    from studio.files.drawings import open_drawing

    opened = open_drawing(path)
    if path.suffix.lower() in LAYERED_SUFFIXES:
        return opened
    return replace(opened, document=on_paper(opened.document))


def write(document: Document, path: Path) -> None:
    from studio.files.drawings import save_drawing

    save_drawing(document, path)


def _changed_at(path: Path | None) -> float | None:
    with suppress(OSError):
        return path.stat().st_mtime if path else None
    return None


class FileController(QObject):
    changed = Signal()  # the name, or whether there is unsaved work

    def __init__(self, window: QWidget, controller: DocumentController) -> None:
        super().__init__(window)
        self._window, self._controller = window, controller
        self.path: Path | None = None  # where Save writes
        self.name = "Untitled"
        self._source: Path | None = None  # the file it came from, where Save can't write
        self._saved: Document | None = controller.document
        self._stamp: float | None = None  # the time of `path` when it was last ours
        self.reading = controller.jobs.queue(Policy.QUEUE)
        self.writing = controller.jobs.queue(Policy.QUEUE)
        self.reading.failed.connect(controller.warn)
        for queue in (self.writing, controller.exporting):
            queue.failed.connect(self._report_failure)
        controller.changed.connect(self.changed)

    @property
    def modified(self) -> bool:
        now, saved = self._controller.document, self._saved
        return saved is None or not (
            now.layers is saved.layers
            and now.attachments is saved.attachments
            and (now.rect, now.dpi) == (saved.rect, saved.dpi)
        )

    @property
    def recent(self) -> list[Path]:
        return [Path(name) for name in self._controller.settings.get("recent", list[str]())]

    def when_safe(self, then: Callable[[], object]) -> None:
        """Calls `then` once no work would be lost with this drawing; never, if the user cancels."""
        self._controller.interrupted.emit()
        if pending := next((queue for queue in (self._controller.edits, self.writing) if queue.busy), None):
            pending.when_idle(lambda: self.when_safe(then))
        elif not self.modified:
            then()
        else:
            question = f"Save the changes to “{self.name}”?"
            choice = basics.ask(self._window, question, "They will be lost otherwise.", "Save", "Discard")
            if choice == "Save":
                self.save(lambda: self.when_safe(then))
            elif choice == "Discard":
                then()

    def start(
        self,
        document: Document,
        name: str = "Untitled",
        path: Path | None = None,
        unsaved_since: float | None = None,
    ) -> None:
        """Opens a drawing, with no questions asked. A recovered one comes with its time."""
        self._controller.interrupted.emit()
        self.path, self.name, self._source = path, name, None
        self._saved, self._stamp = document, _changed_at(path)
        if unsaved_since is not None:
            self._saved, self._stamp = None, min(self._stamp or 0, unsaved_since)
        self._controller.open(document)

    def choose_and_open(self) -> None:
        if path := file_dialogs.choose_picture(self._window, self._controller.settings, drawings=True):
            self.open(path)

    def open(self, path: Path, then: Then = None) -> None:
        path = path.absolute()

        def show(opened: "Opened") -> None:
            self.start(opened.document, path.stem, opened.save_path)
            self._source = None if opened.save_path else path
            self._remember(path)
            if opened.losses:
                question, lost = f"Not everything in “{path.name}” could be kept.", opened.losses
                note = "That file stays as it is: Save will ask for a new name."
                basics.ask(self._window, question, f"{basics.bullets(lost)}\n\n{note}", cancel="OK")
            if then:
                then()

        def arrive(opened: "Opened") -> None:
            before = self._saved

            def go_on() -> None:
                if self._saved is not before and self.path == path:  # just saved over what was read
                    self.open(path, then)
                else:
                    show(opened)

            self.when_safe(go_on)

        self.writing.when_idle(
            lambda: self.reading.submit(lambda _: _read(path), arrive, f"Opening {path.name}")
        )

    def open_sample(self, then: Then = None) -> None:
        def show(document: Document) -> None:
            self.start(document, "Sample fox")
            if then:
                then()

        self.reading.submit(
            lambda _: _read(RESOURCES / "sample.ora").document,
            lambda sample: self.when_safe(lambda: show(sample)),
        )

    def save(self, then: Then = None) -> None:
        if self.writing.busy:
            self.writing.when_idle(lambda: self.save(then))
            return
        choice: str | None = "Replace" if self.path else "Save As…"
        if self.path and _changed_at(self.path) not in (None, self._stamp):
            question = f"“{self.path.name}” was changed by another program or window."
            choice = basics.ask(
                self._window, question, "Replacing it loses those changes.", "Save As…", "Replace"
            )
        if self.path and choice == "Replace":
            self._save_to(self.path, then)
        elif choice:
            self.save_as(then)

    def save_as(self, then: Then = None) -> None:
        if path := self.choose_target("Save", {".ora": "OpenRaster drawing"}):
            self._save_to(path, then)

    def choose_target(self, title: str, kinds: Mapping[str, str], stem: str = "") -> Path | None:
        """Asks where to write, and refuses the layered file that the drawing came from."""
        stem = stem or self.name
        if self._source and self._source.stem == stem and self._source.suffix.lower() in kinds:
            stem += " (Inkdesk)"
        path = file_dialogs.choose_target(self._window, self._controller.settings, title, stem, kinds)
        source = self._source
        layered = path and path.suffix.lower() in LAYERED_SUFFIXES
        if layered and path and source and path.exists() and source.exists() and path.samefile(source):
            self._report_failure(
                f"“{path.name}” may hold more than Inkdesk would write back. Choose another name."
            )
            return None
        return path

    def _save_to(self, path: Path, then: Then) -> None:
        self._controller.interrupted.emit()
        if self._controller.edits.busy:
            self._controller.edits.when_idle(lambda: self._save_to(path, then))
            return
        document, history = self._controller.document, self._controller.history

        def done(_: None) -> None:
            if self._controller.history is history:  # still the same drawing
                self.path, self.name, self._saved = path, path.stem, document
                self._stamp = _changed_at(path)
                self.changed.emit()
            self._remember(path)
            self._controller.say(f"Saved {path.name}")
            if then:
                then()

        self.writing.submit(lambda _: write(document, path), done, f"Saving {path.name}")

    def _report_failure(self, message: str) -> None:
        """In a box, since a missed message here would cost work."""
        basics.ask(
            self._window, message, "Your drawing is still here, and any older file is as it was.", cancel="OK"
        )

    def _remember(self, path: Path) -> None:
        paths = [path, *(other for other in self.recent if other != path)]
        self._controller.settings.set("recent", [str(other) for other in paths[:_MOST_RECENT]])
        self._controller.settings.set("folder", str(path.parent))
