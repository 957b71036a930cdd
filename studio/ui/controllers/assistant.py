"""Runs an assistant in the window: its source and parameters, drafts, corrections and Apply."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pkgutil import resolve_name
from typing import Any

from PySide6.QtCore import QObject, Signal

from studio.assistants import open_work, results
from studio.assistants.photo_session import PhotoSession
from studio.assistants.picture import Incoming, load
from studio.assistants.registry import Assistant
from studio.assistants.session import Correction, Request, Result, Session, Source
from studio.document import Document
from studio.document.layers import new_id
from studio.document.placing import Point
from studio.errors import Cancelled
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
        self.source = self.session.default_source
        self.drafter = Drafter(self, self.session, documents.jobs)
        self.preview = self.drafter.preview
        self.preview.enabled = not self.takes_photos
        self.active = False  # its panel or its preview is in view
        self._applying: Edit | None = None
        documents.changed.connect(self._on_change)
        documents.opened.connect(lambda: self._switch(None))
        documents.edits.busy_changed.connect(lambda _: self.refresh())
        self.preview.changed.connect(self.changed)
        self._switch(open_work.open_source(documents.document, entry.name))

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
        return self._is_ready and self.session.can_apply(self.request)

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
        if self.active and self._is_ready:
            self.drafter.follow(self.request, force)
        self.changed.emit()

    def take(self, what: Incoming | Source) -> None:
        """Starts on some layers, or on a picture from outside the drawing."""
        read = cache(lambda: what if isinstance(what, Source) else Source.of_picture(load(what)))
        session, step, is_fresh = self.session, str(new_id()), True

        def work(document: Document, _: Progress) -> Document:
            nonlocal is_fresh
            source, rest = read(), open_work.closed(document, session, keep=True)
            if not (source.picture or session.has_source(rest, source)):
                return document  # it is the dropped photo that is open already
            layers = Request(rest, source, {}).layers
            is_fresh = bool(source.selection) or not any(session.name in it.data for it in layers)
            if source.picture and self.takes_photos:  # its layer goes above the active one
                document = session.begin(replace(rest, active_id=results.top_of_active(rest)), source)
                document = replace(document, active_id=rest.active.id)
            else:
                document = session.begin(rest, source)
            return (
                open_work.opened(document, session.name, source, not is_fresh)
                if self.takes_photos
                else document
            )

        def start() -> None:
            self.preview.set_enabled(True)
            if not self.takes_photos:
                self._switch(read())
            if is_fresh:
                self.taken.emit(step)

        self.documents.queue_edit(f"Open in {self.entry.title}", work, start, step, self.failed.emit)

    def reopen(self, applied: results.Applied) -> None:
        """Starts on an applied result's source, with its parameters and corrections."""

        def work(document: Document, _: Progress) -> Document:
            document = results.reopened(open_work.closed(document, self.session, keep=True), applied)
            document = self.session.resumed(document, applied.layer)
            document = results.showing(document, applied, sources=True) if self.session.in_place else document
            return open_work.opened(document, self.session.name, applied.source, corrected=False)

        if applied.source.layer_ids:
            label, show = f"Reopen in {self.entry.title}", partial(self.preview.set_enabled, True)
            self.documents.queue_edit(label, work, show, failed=self.failed.emit)
        else:
            self._restore(applied)

    def correct(self, label: str, correction: Correction) -> None:
        """A quick correction, as one undo step."""
        if (document := correction(self.request)) is not self.documents.document:
            self.documents.commit(label, open_work.corrected(document, self.session.name))

    def queue_correction(
        self, label: str, find: Callable[[Request, Progress], Correction], merge: str | None = None
    ) -> None:
        """A correction that takes a job to find. With the key from `taken`, it isn't the user's own."""
        asked, found = self.request, list[Correction]()

        def work(before: Document, progress: Progress) -> Document:
            if not self._is_open(before, asked.source):
                return before
            request = Request(before, asked.source, asked.parameters)
            found[:] = found or [find(request, progress)]
            after = found[0](request)
            return after if merge or after is before else open_work.corrected(after, self.session.name)

        self.documents.queue_edit(label, work, merge=merge, failed=self.failed.emit)

    def apply(self, centre: Point | None = None, then: Callable[[int], object] | None = None) -> None:
        """Adds the result in one undo step, in its place or at `centre`. `then` is given its layer's id."""
        if not self.can_apply:
            return
        session, asked, last, layer_id = self.session, self.request, self.preview.draft, new_id()
        saved = {name: it for name, it in self.parameters.items() if self.entry.parameters[name].saved}
        made: tuple[Request, Result] | None = None

        def work(document: Document, progress: Progress) -> Document:
            nonlocal made
            if not self._is_open(document, asked.source):
                raise Cancelled
            document = session.before_apply(document, asked.source, may_resize=not centre)
            request = Request(document, asked.source, asked.parameters)
            if not made or made[0].document.rect != document.rect or session.differs(made[0], request):
                made = request, session.result(request, last, progress)
            earlier = results.applied_at(document, asked.source.earlier)
            document = results.with_result(document, made[1], layer_id, session.name, saved, earlier, centre)
            return open_work.closed(document, session, applied=True)

        def finish() -> None:
            if self.source is asked.source and not session.default_source:
                self._switch(None)
            if asked.source.earlier and not centre:
                self.documents.say("The earlier result is kept, hidden, under the new one.")
            if then:
                then(layer_id)

        self._applying = self.documents.queue_edit(self.entry.title, work, finish, failed=self.failed.emit)
        self.changed.emit()

    def close(self) -> None:
        """Ends the work without a result."""
        self._switch(None)
        self.documents.commit(
            f"Close {self.entry.title}", open_work.closed(self.documents.document, self.session)
        )

    @property
    def _is_ready(self) -> bool:
        return (
            bool(self.source and self._is_open(self.documents.document, self.source)) and not self.is_applying
        )

    def _is_open(self, document: Document, source: Source) -> bool:
        if self.takes_photos or source.earlier:
            return source == open_work.open_source(document, self.session.name)
        return self.session.has_source(document, source)

    def _restore(self, applied: results.Applied) -> None:
        known = self.entry.parameters
        usable = {
            name: it for name, it in applied.parameters.items() if name in known and known[name].accepts(it)
        }
        if lost := [known[name].title for name in applied.parameters.keys() & known.keys() - usable.keys()]:
            self.documents.warn(f"Not on this machine, and so not as it was: {', '.join(lost)}")
        self.parameters |= usable
        self.refresh()

    def _switch(self, source: Source | None) -> None:
        self.source = source or self.session.default_source
        self.drafter.clear()
        self.session.forget()
        if source and (earlier := results.applied_at(self.documents.document, source.earlier)):
            self._restore(earlier)
        self.refresh()

    def _on_change(self, change: Change) -> None:
        source = open_work.open_source(change.new, self.session.name)
        if not source and self.source and self._is_open(change.new, self.source):
            source = self.source
        if self.takes_photos and change.rect:  # no edit goes unseen behind a stage
            self.preview.set_enabled(False)
        if source != self.source:
            self._switch(source)
        self.refresh()
