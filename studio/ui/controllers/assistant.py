"""Runs an assistant in the window: its source and parameters, drafts, corrections, Apply and Send To."""

from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Any

from PySide6.QtCore import QObject, Signal

from studio.assistants import results
from studio.assistants.photo_session import PhotoSession
from studio.assistants.picture import Incoming, Picture, load
from studio.assistants.registry import ASSISTANTS, Assistant
from studio.assistants.session import Correction, Request, Result, Session, Source
from studio.document import Document
from studio.document.layers import new_id
from studio.document.model import Stack
from studio.document.placing import Point
from studio.runtime.progress import Progress
from studio.ui.controllers.document import Change, DocumentController, Edit
from studio.ui.controllers.drafting import Drafter


class AssistantController(QObject):
    """All that changes the drawing goes through its edit queue, so Save, Undo and Quit stay in order."""

    changed = Signal()  # anything that a panel shows
    taken = Signal(str)  # a new source; a correction with this merge key joins its undo step
    failed = Signal(str)

    def __init__(self, entry: Assistant, documents: DocumentController) -> None:
        super().__init__(documents)
        self.entry, self.documents = entry, documents
        self.session: Session = resolve_name(entry.session)(entry.name)
        self.parameters = {name: parameter.default for name, parameter in entry.parameters.items()}
        self.source = self.session.default_source or self.session.unfinished(documents.document)
        self.drafter = Drafter(self, self.session, documents.jobs)
        self.preview = self.drafter.preview
        self.preview.enabled = not self.takes_photos
        self.earlier: int | None = None  # the result that was reopened
        self.active = False  # its panel or its preview is in view
        self._applying: Edit | None = None
        self._latest: Source | None = None  # outlasts its session, with its picture, for undo and redo
        self._closes_at: Stack | None = None  # the drawing's layers before the source was taken
        self._resumes_at: Stack | None = None  # and before its result was applied
        documents.changed.connect(self._on_change)
        documents.opened.connect(self._on_opened)
        documents.edits.busy_changed.connect(lambda _: self.refresh())
        self.preview.changed.connect(self.changed)

    @property
    def takes_photos(self) -> bool:
        return isinstance(self.session, PhotoSession)

    @property
    def request(self) -> Request:
        values = {name: self.entry.parameters[name].resolve(it) for name, it in self.parameters.items()}
        return Request(self.documents.document, self.source or Source(), values)

    @property
    def is_applying(self) -> bool:
        return bool(self._applying and self._applying.job.pending)

    @property
    def can_apply(self) -> bool:
        return bool(self.source) and not self.is_applying and self.session.can_apply(self.request)

    def set_active(self, active: bool) -> None:
        """Only an active assistant makes drafts."""
        was, self.active = self.active, active
        if active and not was:
            self.refresh()
        if active and not (was or self.source):
            parameters = self.request.parameters
            self.drafter.settling.submit(lambda _: self.session.warm_up(parameters))
        elif was and not active:
            self.drafter.pause()

    def set(self, **values: Any) -> None:
        if any(self.parameters[name] != value for name, value in values.items()):
            self.parameters |= values
            self.preview.set_enabled(True)
            self.refresh()

    def refresh(self, force: bool = False) -> None:
        if self.source and self.active and not self.is_applying:
            self.drafter.follow(self.request, force)
        self.changed.emit()

    def take(self, what: Incoming | Source) -> None:
        """Starts on some layers, or on a picture from outside the drawing."""
        read, step = (
            cache(lambda: what if isinstance(what, Source) else Source.of_picture(load(what))),
            new_id(),
        )
        self._begin(read, lambda it: self.session.begin(it, read()), lambda: self.taken.emit(str(step)), step)

    def reopen(self, applied: results.Applied) -> None:
        """Starts on an applied result's source, with its parameters and corrections."""

        def prepare(document: Document) -> Document:
            other = self.session.unfinished(document)
            document = results.reopened(self.session.end(document, other) if other else document, applied)
            return results.showing(document, applied, sources=True) if self.session.in_place else document

        def restore() -> None:
            saved, known = applied.parameters, self.entry.parameters
            usable = {name: it for name, it in saved.items() if name in known and known[name].accepts(it)}
            if lost := [known[name].title for name in saved if name in known and name not in usable]:
                self.documents.warn(f"Not on this machine, and so not as it was: {', '.join(lost)}")
            self.earlier = applied.layer.id
            self.set(**usable)

        self._begin(cache(lambda: applied.source), prepare, restore, new_id())

    def correct(self, label: str, correction: Correction) -> None:
        """A quick correction, as one undo step."""
        self.documents.commit(label, correction(self.request))

    def queue_correction(
        self, label: str, find: Callable[[Request, Progress], Correction], merge: str | None = None
    ) -> None:
        """A correction that takes a job to find. It is made in the drawing as that is by then."""
        asked, found = self.request, list[Correction]()

        def work(document: Document, progress: Progress) -> Document:
            if not self.session.has_source(document, asked.source):
                return document
            request = Request(document, asked.source, asked.parameters)
            found[:] = found or [find(request, progress)]
            return found[0](request)

        self.documents.queue_edit(label, work, merge=merge, failed=self.failed.emit)

    def apply(self, centre: Point | None = None, then: Callable[[int], object] | None = None) -> None:
        """Adds the result in one undo step, in its place or at `centre`. `then` is given its layer's id."""
        if not self.can_apply:
            return
        session, asked, last, earlier = self.session, self.request, self.preview.draft, self.earlier
        saved = {name: it for name, it in self.parameters.items() if self.entry.parameters[name].saved}
        made: tuple[Request, Result] | None = None
        layer_id = new_id()

        def work(before: Document, progress: Progress) -> Document:
            nonlocal made
            if not session.has_source(before, asked.source):
                return before
            document = session.before_apply(before, asked.source, may_resize=not centre)
            request = Request(document, asked.source, asked.parameters)
            if not made or made[0].document.rect != document.rect or session.differs(made[0], request):
                made = request, session.result(request, last, progress)
            old = results.applied_at(document, earlier) if earlier else None
            document = results.with_result(document, made[1], layer_id, session.name, saved, old, centre)
            self._resumes_at = before.layers
            return session.end(document, asked.source)

        def finish() -> None:
            self.earlier = None
            if self.source is asked.source and not session.default_source:
                self._switch(None)
            if then:
                then(layer_id)

        self._applying = self.documents.queue_edit(self.entry.title, work, finish, failed=self.failed.emit)
        self.changed.emit()

    def close(self) -> None:
        """Ends the work without a result."""
        document, source = self.documents.document, self.source
        if not source:
            return
        if self.session.in_place and (old := self.earlier and results.applied_at(document, self.earlier)):
            document = results.showing(document, old, sources=False)
        self._switch(None)
        self.documents.commit(f"Close {self.entry.title}", self.session.end(document, source))

    def picture_job(self) -> Callable[[Progress], Picture]:
        """A job that gives the result as it is asked for now or, with no source, the active layer."""
        request, last = self.request, self.preview.draft
        if not self.source:
            return lambda _: Picture.of_layer(request.document, request.document.rect)
        return lambda progress: self.session.picture(request, last, progress)

    def send(self, target: str) -> None:
        """To a target of `DocumentController.send`. The window waits for it before it closes."""
        documents, history, session = self.documents, self.documents.history, self.session
        to_photo = target in ASSISTANTS and issubclass(resolve_name(ASSISTANTS[target].session), PhotoSession)
        if (
            to_photo
            and self.source
            and isinstance(session, PhotoSession)
            and not session.original(self.request)
        ):
            # As a layer it keeps its place on the canvas, and gives way to the next result.
            return self.apply(then=lambda layer_id: documents.send(target, Source((layer_id,))))

        def deliver(picture: Picture) -> None:
            if documents.history is history:
                documents.send(target, picture)
            else:
                documents.warn("The picture was not sent, because another drawing was opened first.")

        queue = documents.edits if target in ("layer", "under") else documents.exporting
        queue.submit(self.picture_job(), deliver, self.entry.title, self.failed.emit)

    def _begin(
        self,
        source: Callable[[], Source],
        prepare: Callable[[Document], Document],
        then: Callable[[], object],
        step: int,
    ) -> None:
        def work(before: Document, _: Progress) -> Document:
            self._latest, after = source(), prepare(before)
            self._closes_at = before.layers if after.layers is not before.layers else None
            return after

        def start() -> None:
            self.preview.set_enabled(True)
            if self.source is not source():
                self._switch(source())
            then()

        self.documents.queue_edit(f"Open in {self.entry.title}", work, start, str(step), self.failed.emit)

    def _switch(self, source: Source | None) -> None:
        self.source, self.earlier = source or self.session.default_source, None
        self.drafter.clear()
        self.session.forget()
        self.refresh()

    def _on_opened(self) -> None:
        self._latest = self._closes_at = self._resumes_at = None
        self._switch(None)

    def _on_change(self, change: Change) -> None:
        document, source, latest = change.new, self.source, self._latest
        is_undone = document.layers is self._closes_at and change.old.layers is not document.layers
        if source and (is_undone or not self.session.has_source(document, source)):
            source = None
        if not source and (source := self.session.unfinished(document)):
            source = latest if latest and latest.layer_ids == source.layer_ids else source
        elif not source and self.takes_photos and document.layers is self._resumes_at:
            source = latest if latest and self.session.has_source(document, latest) else None
        if self.takes_photos and source and change.rect:  # no edit goes unseen behind a stage
            self.preview.set_enabled(False)
        if source is not self.source:
            self._switch(source)
        self.refresh()
