"""The open drawing, and the few things that every tool and panel does to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from studio.assistants.picture import Incoming, Picture, load
from studio.document import Document, History, Rect, changed_rect
from studio.document.paper import is_blank
from studio.document.placing import fit_to_sketch, with_pictures, with_underlay
from studio.runtime.progress import Progress
from studio.ui.controllers.jobs import Jobs, Policy
from studio.ui.controllers.settings import Settings

NEW_SIZE = 2000, 1500


@dataclass(frozen=True)
class Change:
    old: Document
    new: Document

    @cached_property
    def rect(self) -> Rect:
        """Around all that may look different; empty for a new selection, name or attachment."""
        return changed_rect(self.old, self.new)


class DocumentController(QObject):
    changed = Signal(Change)  # once for every edit, pen-up, undo and redo, and after `opened`
    opened = Signal()  # another drawing was opened; interactive jobs have been cancelled
    interrupted = Signal()  # undo or another drawing is coming: end what the pointer is doing
    noticed = Signal(str, bool)  # a message for the user, and whether it is about a failure
    sent = Signal(str, Picture)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.settings = Settings()
        self.jobs = Jobs(self)
        self.history = History(Document.blank(*NEW_SIZE))
        self.edits = self.jobs.queue(Policy.QUEUE)
        self.exporting = self.jobs.queue(Policy.QUEUE)  # the window waits for these before it closes
        self.edits.failed.connect(self.warn)

    @property
    def document(self) -> Document:
        """An immutable snapshot, safe to hand to a job."""
        return self.history.document

    def open(self, document: Document) -> None:
        self.interrupted.emit()
        self.jobs.cancel_interactive()
        self.edits.cancel()
        old, self.history = self.document, History(document)
        self.opened.emit()
        self.changed.emit(Change(old, self.document))

    def commit(self, label: str, document: Document, merge: str | None = None) -> None:
        """One undo step. Commits in a row with the same `merge` key share a step."""
        if document is not self.document:
            self._step(lambda: self.history.commit(label, document, merge))

    def amend(self, document: Document) -> None:
        """A change that is no undo step of its own, such as another active layer."""
        self._step(lambda: setattr(self.history, "document", document))

    def undo(self) -> None:
        self.interrupted.emit()
        if self.edits.wanted:  # the last thing asked for has not landed yet
            self.edits.cancel()
        else:
            self._step(self.history.undo)

    def redo(self) -> None:
        self.interrupted.emit()
        self._step(self.history.redo)

    def edit(
        self, label: str, work: Callable[[Document], Document], then: Callable[[], object] | None = None
    ) -> None:
        """A slow edit, off the UI thread.

        If the drawing changes meanwhile, the edit is done again on the new one, but still to the
        layer and selection that it was asked for.
        """
        asked = None if self.edits.busy else self.document

        def run(_: object) -> tuple[Document, Document]:
            nonlocal asked
            before = self.document
            asked = asked or before
            if (before.active.id, before.selection) == (asked.active.id, asked.selection):
                return before, work(before)
            if not before.find(asked.active.id):
                return before, before
            after = work(replace(before, active_id=asked.active.id, selection=asked.selection))
            if before.selection is not asked.selection:
                after = replace(after, selection=before.selection)
            return before, replace(after, active_id=before.active.id)

        def done(result: tuple[Document, Document]) -> None:
            before, after = result
            if before is not self.document:
                self.edits.submit(run, done, label, first=True)
            elif after is not before:
                self.commit(label, after)
                if then:
                    then()

        self.edits.submit(run, done, label)

    def place(self, label: str, pictures: Sequence[Incoming]) -> None:
        """Adds pictures (bottom first) as layers in one step, off the UI thread.

        One with no place of its own is centred and shrunk to fit; a blank drawing takes its size.
        """
        pending = list(pictures)

        def work(document: Document) -> Document:
            pending[:] = loaded = [load(source) for source in pending]
            if is_blank(document) and loaded[0].at is None:
                width, height = (max(sides) for sides in zip(*(p.size for p in loaded), strict=True))
                sized = Document.blank(width, height, loaded[0].dpi or document.dpi)
                document = replace(sized, attachments=document.attachments)
            return with_pictures(document, [(p.name, p.pixels, p.at) for p in loaded])

        self.edit(label, work)

    def place_under(self, picture: Picture) -> None:
        """To draw over. With no place of its own, it is fitted to the sketch."""

        def work(document: Document) -> Document:
            placed = (picture.pixels, picture.at) if picture.at else fit_to_sketch(document, picture.pixels)
            return with_underlay(document, picture.name, *placed)

        self.edit("Add reference", work)

    def export(self, path: Path, write: Callable[[Progress], object]) -> None:
        self.exporting.submit(write, lambda _: self.say(f"Exported {path.name}"), f"Exporting {path.name}")

    def send(self, target: str, picture: Picture) -> None:
        """To an assistant by its key, or to "layer", "under", "reference", "clipboard" or "file"."""
        self.sent.emit(target, picture)

    def say(self, message: str) -> None:
        self.noticed.emit(message, False)

    def warn(self, message: str) -> None:
        self.noticed.emit(message, True)

    def _step(self, action: Callable[[], object]) -> None:
        old = self.document
        action()
        if self.document is not old:
            self.changed.emit(Change(old, self.document))
