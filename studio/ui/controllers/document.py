"""The open drawing, and the few things that every tool and panel does to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from studio.assistants.open_work import tidied
from studio.assistants.picture import Incoming, Picture, load
from studio.assistants.session import Source
from studio.document import Document, History, Rect, changed_rect
from studio.document.placing import (
    Point,
    frame_for,
    picture_layer,
    sized_for,
    underlay,
    with_background,
    with_layers,
)
from studio.errors import Cancelled
from studio.runtime.progress import Progress
from studio.ui.controllers.jobs import Job, Jobs, Policy
from studio.ui.controllers.settings import Settings

NEW_SIZE = 2000, 1500  # pixels
Then = Callable[[], object] | None


@dataclass(frozen=True)
class Change:
    old: Document
    new: Document

    @cached_property
    def rect(self) -> Rect:
        """Around all that may look different; empty for a new selection, name or attachment."""
        return changed_rect(self.old, self.new)


@dataclass(eq=False)
class Edit:
    job: Job  # its latest run


class DocumentController(QObject):
    changed = Signal(Change)  # once for every edit, pen-up, undo and redo, and after `opened`
    opened = Signal()  # another drawing was opened; interactive jobs have been cancelled
    interrupted = Signal()  # undo or another drawing is coming: end what the pointer is doing
    noticed = Signal(str, bool)  # a message for the user, and whether it is about a failure
    sent = Signal(str, object)  # the arguments of `send`

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.settings = Settings()
        self.jobs = Jobs(self)
        self.history = History(Document.blank(*NEW_SIZE))
        self.edits = self.jobs.queue(Policy.QUEUE)
        self.exporting = self.jobs.queue(Policy.QUEUE)  # the window waits for these before it closes
        self.edits.failed.connect(self.warn)
        self._unlanded: list[Edit | str] = []  # queued edits, and the steps made meanwhile, in order
        self.edits.busy_changed.connect(lambda _: self._unlanded.clear())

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
            if self._unlanded and not (merge and self._unlanded[-1] == merge):
                self._unlanded.append(merge or label)
            self._record(label, document, merge)

    def amend(self, document: Document) -> None:
        """A change that is no undo step of its own, such as another active layer."""
        self._step(lambda: setattr(self.history, "document", document))

    def undo(self) -> None:
        """Takes back the last thing asked for, by cancelling it if it has not landed yet."""
        self.interrupted.emit()
        left = [it for it in self._unlanded if isinstance(it, str) or it.job.pending]
        last, self._unlanded = left[-1] if left else None, left[:-1]
        if isinstance(last, Edit):
            last.job.cancel()
        else:
            self._step(self.history.undo)

    def redo(self) -> None:
        self.interrupted.emit()
        if self._unlanded and (label := self.history.redo_label):
            self._unlanded.append(label)
        self._step(self.history.redo)

    def edit(self, label: str, work: Callable[[Document], Document], then: Then = None) -> None:
        """A slow edit, as `queue_edit` makes it, that reports no progress."""
        self.queue_edit(label, lambda document, _: work(document), then)

    def queue_edit(
        self,
        label: str,
        work: Callable[[Document, Progress], Document],
        then: Then = None,
        merge: str | None = None,
        failed: Callable[[str], object] | None = None,
    ) -> Edit:
        """One undo step, made off the UI thread. Saving, opening and quitting wait for it.

        If the drawing changes meanwhile, the edit is done again on the new one, but still to the
        layer and selection that it was asked for.
        """
        asked = None if self.edits.busy else self.document

        def run(progress: Progress) -> tuple[Document, Document]:
            nonlocal asked
            before = self.document
            asked = asked or before
            if (before.active.id, before.selection) == (asked.active.id, asked.selection):
                return before, work(before, progress)
            if not before.find(asked.active.id):
                raise Cancelled
            after = work(replace(before, active_id=asked.active.id, selection=asked.selection), progress)
            if before.selection is not asked.selection:
                after = replace(after, selection=before.selection)
            return before, replace(after, active_id=before.active.id)

        def done(result: tuple[Document, Document]) -> None:
            before, after = result
            if before is not self.document:
                edit.job = self.edits.submit(run, done, label, failed, first=True)
                return
            if after is not before:
                self._record(label, after, merge)
            if then:
                then()

        edit = Edit(self.edits.submit(run, done, label, failed))
        self._unlanded.append(edit)
        return edit

    def place(self, pictures: Sequence[Incoming], centre: Point | None = None) -> None:
        """Adds pictures (bottom first) as layers in one step, off the UI thread.

        With no `centre` or place of its own, each is centred and shrunk to fit, and a blank drawing takes
        its size.
        """
        loaded = cache(lambda: [load(picture) for picture in pictures])

        def work(document: Document) -> Document:
            if not (centre or loaded()[0].at):
                width, height = (max(sides) for sides in zip(*(it.size for it in loaded()), strict=True))
                document = sized_for(document, (width, height), loaded()[0].dpi)
            frames = [(it, frame_for(document, it.size, it.at, centre)) for it in loaded()]
            return with_layers(document, [picture_layer(it.name, it.pixels, frame) for it, frame in frames])

        self.edit("Add picture", work)

    def place_under(self, picture: Picture) -> None:
        """To draw over. With no place of its own, it is fitted to the sketch."""
        self.edit(
            "Add reference",
            lambda it: with_layers(it, [underlay(it, picture.name, picture.pixels, picture.at)]),
        )

    def place_behind(self, picture: Picture) -> None:
        self.edit("Add background", lambda it: with_background(it, picture.name, picture.pixels))

    def export(self, path: Path, write: Callable[[Progress], object]) -> None:
        self.exporting.submit(write, lambda _: self.say(f"Exported {path.name}"), f"Exporting {path.name}")

    def send(self, target: str, picture: Picture | Source) -> None:
        """To an assistant by name; a picture also to any other target of the Send To menu."""
        self.sent.emit(target, picture)

    def say(self, message: str) -> None:
        self.noticed.emit(message, False)

    def warn(self, message: str) -> None:
        self.noticed.emit(message, True)

    def _record(self, label: str, document: Document, merge: str | None) -> None:
        self._step(lambda: self.history.commit(label, tidied(document, self.document), merge))

    def _step(self, action: Callable[[], object]) -> None:
        old = self.document
        action()
        if self.document is not old:
            self.changed.emit(Change(old, self.document))
