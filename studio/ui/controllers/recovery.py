"""Keeps unsaved work on disk, and offers it back after a crash.

Autosaves share the queue of saves, so a copy is never written after a save that is newer than it.
"""

from __future__ import annotations

from functools import cached_property
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QWidget

from studio.document import Document
from studio.ui.controllers.document import DocumentController
from studio.ui.controllers.files import FileController
from studio.ui.controllers.jobs import Job
from studio.ui.widgets import basics

if TYPE_CHECKING:  # imported in jobs, so that the window starts sooner
    from studio.files.autosave import Autosave

AUTOSAVE_MS = 3000  # after a change; later changes do not put it off


class Recovery(QObject):
    def __init__(self, window: QWidget, controller: DocumentController, files: FileController) -> None:
        super().__init__(window)
        self._window, self._controller, self._files = window, controller, files
        self._stored: Document | None = None
        self._failing = False
        self.job: Job | None = None  # the latest autosave
        self._timer = QTimer(self, singleShot=True, interval=AUTOSAVE_MS)
        self._timer.timeout.connect(self.autosave)
        files.changed.connect(self._on_change)
        files.written.connect(self._discard, Qt.ConnectionType.DirectConnection)

    @cached_property
    def _store(self) -> Autosave:
        return resolve_name("studio.files.autosave:Autosave")()

    def autosave(self) -> None:
        if self._files.writing.busy:
            self._timer.start(AUTOSAVE_MS // 10)
        elif self._files.modified and (self._controller.document is not self._stored or self._failing):
            self._write()

    def offer(self, asked_for: bool = False) -> None:
        """Asks about each drawing that a dead window left behind, until one is taken."""

        def found(stores: list[Autosave]) -> None:
            if asked_for and not stores:
                self._controller.say("There is no unsaved drawing to recover.")
            while stores and not self._ask_about(stores.pop(0)):
                pass
            for store in stores:
                store.close()

        self._files.reading.submit(lambda _: resolve_name("studio.files.autosave:abandoned")(), found)

    def close(self) -> None:
        """The user has saved or given up what is unsaved."""
        self._timer.stop()
        self._files.writing.join()
        self._store.discard()
        self._store.close()

    def _write(self, replacing: Autosave | None = None) -> None:
        """A dead window's copy, `replacing`, goes only once this window has its own."""
        document, location = self._controller.document, self._files.location

        def write(_: object) -> None:
            self._store.save(document, location)
            self._stored, self._failing = document, False
            if replacing:
                replacing.discard()
                replacing.close()

        self.job = self._files.writing.submit(
            write, lambda _: self._on_change(), "Autosaving", self._on_failed
        )

    def _discard(self) -> None:
        """Runs on the thread that writes."""
        self._stored = None
        self._store.discard()

    def _on_change(self) -> None:
        if not self._files.modified:
            if self._stored:
                self._files.writing.submit(lambda _: self._discard())
        elif not self._timer.isActive():
            self._timer.start(AUTOSAVE_MS)

    def _on_failed(self, message: str) -> None:
        if not self._failing:
            self._controller.warn(f"Autosave is not working, so save your drawing yourself. {message}")
        self._failing = True
        self._timer.start(AUTOSAVE_MS)

    def _ask_about(self, store: Autosave) -> bool:
        location = store.location
        detail = f"Inkdesk ended before it was saved. This copy is from {store.saved_at:%d %B, %H:%M}."
        if not location.path and not location.source:  # version 1 kept no source, but named it after one
            source = next((it for it in self._files.recent if it.stem == location.name), None)
            location = location._replace(source=source)
        choice = basics.ask(
            self._window, f"Recover “{location.name}”?", detail, "Recover", "Delete", cancel="Not now"
        )
        if choice == "Delete":
            store.discard()
        if choice != "Recover":
            store.close()
            return False

        def read(_: object) -> Document:
            try:
                return store.load()
            finally:  # if the user backs out now, it is offered again
                store.close()

        def take(document: Document) -> None:
            self._files.start(document, location, saved=False)
            self._write(replacing=store)

        self._files.reading.submit(read, lambda it: self._files.when_safe(lambda: take(it)), "Recovering")
        return True
