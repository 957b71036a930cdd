"""The user's photo library in the window: opening it, keeping it indexed, and mending it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from studio.assistants.search.api import Library
from studio.assistants.search.library.database import DamagedLibrary
from studio.assistants.search.models import SIGLIP_PICTURES, SIGLIP_WORDS
from studio.assistants.search.session import SearchSession
from studio.errors import Cancelled
from studio.runtime.progress import Progress
from studio.runtime.weights import SUFFIX
from studio.ui.controllers.assistant import AssistantController
from studio.ui.controllers.document import Change
from studio.ui.controllers.downloads import Downloads
from studio.ui.controllers.jobs import Policy

REFRESH_SECONDS = 5.0  # between new results while indexing
MODEL_SETTING = "search/model"  # the stem of a finetuned model's file


@dataclass(frozen=True)
class LibrarySummary:
    folders: list[str] = field(default_factory=list)
    photos: int = 0
    skipped: dict[str, str] = field(default_factory=dict)
    has_siglip: bool = True
    has_words: bool = True  # its text tower too
    damaged: bool = False


class LibraryController(QObject):
    changed = Signal()
    _found_damaged = Signal()  # from a job's thread

    def __init__(self, search: AssistantController, downloads: Downloads) -> None:
        super().__init__(search)
        assert isinstance(search.session, SearchSession)
        self._search, self._session, self._downloads = search, search.session, downloads
        documents = search.documents
        self.library: Library | None = None
        self.contents = LibrarySummary()
        self.unfinished = False  # indexing was begun, and has not got to its end
        self.indexing, self.maintenance = (
            documents.jobs.queue(Policy.BACKGROUND),
            documents.jobs.queue(Policy.QUEUE),
        )
        self._refreshed = 0.0
        if search.entry.parameters["model"].accepts(
            name := documents.settings.get(MODEL_SETTING, "") + SUFFIX
        ):
            search.set(model=name)
        self._found_damaged.connect(self._show_damage)
        self.indexing.busy_changed.connect(lambda _: self._refresh())
        self.indexing.failed.connect(documents.warn)  # the panel's own line is cleared by the next search
        self.indexing.progressed.connect(self._on_progress)
        search.preview.changed.connect(self._notice_damage)
        documents.changed.connect(self._follow_pen)
        documents.opened.connect(lambda: search.set(example=None, photo=None, marks={}))

    def open(self) -> None:
        """Opens the library with the chosen model, and brings it up to date."""
        weights = self._search.request.parameters["model"]
        self._search.documents.settings.set(
            MODEL_SETTING, self._search.parameters["model"].removesuffix(SUFFIX)
        )

        def done(library: Library) -> None:
            self.library = library
            self._refresh()
            self.index()

        self.maintenance.submit(self._catch_damage(lambda _: Library(weights=weights)), done)

    def rebuild(self) -> None:
        def done(backup: Path) -> None:
            self._search.documents.say(f"The library is rebuilt. The damaged file is kept as {backup}")
            self.open()

        if not self.maintenance.busy:
            self.maintenance.submit(lambda _: Library.rebuild(), done, "Rebuilding the library")

    def add_folder(self, folder: str) -> None:
        if self.maintenance.busy:  # the library may still be opening
            return self.maintenance.when_idle(lambda: self.add_folder(folder))
        if (library := self.library) is None:
            return self.open()  # it failed to open: this shows why
        is_first = not self.contents.folders

        def added(_: object) -> None:
            self.index()
            if is_first and not self.contents.has_siglip:
                self.offer_meaning()

        self.maintenance.submit(self._catch_damage(lambda _: library.add([folder])), added)

    def remove_folder(self, folder: str) -> None:
        if library := self.library:
            # On the indexing queue, so that a run under way can't put its photos back.
            self.indexing.submit(self._catch_damage(lambda _: library.remove(folder)), lambda _: self.index())

    def offer_meaning(self) -> None:
        self._downloads.need([SIGLIP_PICTURES], self.index)

    def offer_words(self) -> None:
        self._downloads.need([SIGLIP_PICTURES, SIGLIP_WORDS], self.index, lambda: self._search.set(words=""))

    def index(self) -> None:
        if library := self.library:
            self.unfinished = True
            work = self._catch_damage(
                lambda job: library.index(shape_only=SIGLIP_PICTURES.folder() is None, progress=job)
            )
            self.indexing.submit(work, lambda _: setattr(self, "unfinished", False))

    def _catch_damage(self, work: Callable[[Progress], Any]) -> Callable[[Progress], Any]:
        """A job that uses the library. If that is damaged, the panel offers to rebuild it."""

        def run(progress: Progress) -> Any:
            try:
                return work(progress)
            except DamagedLibrary as error:
                self._found_damaged.emit()
                raise Cancelled from error

        return run

    def _on_progress(self, fraction: float, message: str) -> None:
        if fraction and time.monotonic() - self._refreshed > REFRESH_SECONDS:
            self._refresh()

    def _refresh(self) -> None:
        def summarise(_: Progress) -> LibrarySummary:
            assert library
            has_siglip, has_words = (it.folder() is not None for it in (SIGLIP_PICTURES, SIGLIP_WORDS))
            return LibrarySummary(library.folders, library.count, library.skipped, has_siglip, has_words)

        self._refreshed = time.monotonic()
        if library := self.library:
            self.maintenance.submit(self._catch_damage(summarise), self._show)

    def _notice_damage(self) -> None:
        if (draft := self._search.preview.draft) and draft.state.damaged:
            self._show_damage()

    def _follow_pen(self, change: Change) -> None:
        """A new stroke ends a search by a picture."""
        if change.rect and change.new.active.strokes is not change.old.active.strokes:
            self._search.set(example=None)
            if self._search.source is not self._session.default_source:
                self._search.close()

    def _show_damage(self) -> None:
        self.library = None
        self.indexing.cancel()
        self.maintenance.cancel()
        self._show(LibrarySummary(damaged=True))

    def _show(self, contents: LibrarySummary) -> None:
        self.contents, self._session.library = contents, self.library if contents.photos else None
        self.changed.emit()
        self._search.refresh(force=True)
