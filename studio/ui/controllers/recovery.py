"""Keeps unsaved work on disk, and offers it back after a crash."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QWidget

from studio.document import Document
from studio.ui.controllers.document import DocumentController
from studio.ui.controllers.files import FileController
from studio.ui.controllers.jobs import Policy
from studio.ui.widgets import basics

if TYPE_CHECKING:
    from studio.files.autosave import Autosave

AUTOSAVE_MS = 3000  # after a change; later changes do not put it off
_NAME = "desk/name"  # an attachment of autosaves only: a drawing with no file yet has a name too


def _abandoned(_: object) -> list[Autosave]:
    from studio.files.autosave import abandoned

    return abandoned()


class Recovery(QObject):
    def __init__(
        self, window: QWidget, controller: DocumentController, file_controller: FileController
    ) -> None:
        super().__init__(window)
        self._window, self._controller, self._file_controller = window, controller, file_controller
        self.queue = controller.jobs.queue(Policy.QUEUE)
        self._store: Autosave | None = None
        self._stored: Document | None = None
        self._failing = False
        self._timer = QTimer(self, singleShot=True, interval=AUTOSAVE_MS)
        self._timer.timeout.connect(self.autosave)
        file_controller.changed.connect(self._on_change)

    def autosave(self) -> None:
        document, path = self._controller.document, self._file_controller.path
        if not self._file_controller.modified or (document is self._stored and not self._failing):
            return
        if self.queue.busy:
            self._timer.start(AUTOSAVE_MS // 10)
            return
        self._stored, named = (
            document,
            document.with_attachment(_NAME, self._file_controller.name.encode(errors="replace")),
        )
        self.queue.submit(
            lambda _: self._own_store().save(named, path), self._on_saved, failed=self._on_failed
        )

    def offer(self, asked_for: bool = False) -> None:
        """Asks about each drawing that a dead window left behind, until one is taken."""

        def found(stores: list[Autosave]) -> None:
            if asked_for and not stores:
                self._controller.say("There is no unsaved drawing to recover.")
            while stores and not self._ask_about(stores.pop(0)):
                pass
            for store in stores:
                store.close()

        self.queue.submit(_abandoned, found, failed=self._controller.warn)

    def close(self) -> None:
        """The user has saved or given up what is unsaved."""
        self._timer.stop()
        self.queue.join()
        if self._store:
            self._store.discard()
            self._store.close()
            self._store = None

    def _own_store(self) -> Autosave:
        from studio.files.autosave import Autosave

        self._store = self._store or Autosave()
        return self._store

    def _on_change(self) -> None:
        if self._file_controller.modified:
            if not self._timer.isActive():
                self._timer.start(AUTOSAVE_MS)
        elif self._stored:
            self._stored = None
            self.queue.submit(lambda _: self._own_store().discard())

    def _on_saved(self, _: None) -> None:
        self._failing = False

    def _on_failed(self, message: str) -> None:
        if not self._failing:
            self._controller.warn(f"Autosave is not working, so save your drawing yourself. {message}")
        self._failing = True
        self._timer.start(AUTOSAVE_MS)

    def _ask_about(self, store: Autosave) -> bool:
        original, saved_at = store.original, store.saved_at
        question = f"Recover “{original.stem}”?" if original else "Recover an unsaved drawing?"
        detail = f"Inkdesk ended before it was saved. This copy is from {saved_at:%d %B, %H:%M}."
        choice = basics.ask(self._window, question, detail, "Recover", "Delete", cancel="Not now")
        if choice == "Delete":
            store.discard()
        if choice != "Recover":
            store.close()
            return False

        def take(named: Document) -> None:
            name = bytes(named.attachments.get(_NAME, b"Untitled")).decode()
            document = named.with_attachment(_NAME, None)
            self._file_controller.start(document, name, original, saved_at.timestamp())
            self._stored = document
            self.queue.submit(lambda _: self._adopt(store, named), failed=self._on_failed)

        def read(_: object) -> Document:
            try:
                return store.load()
            finally:  # if the user backs out now, it is offered again
                store.close()

        self._file_controller.reading.submit(
            read, lambda it: self._file_controller.when_safe(lambda: take(it)), "Recovering"
        )
        return True

    def _adopt(self, store: Autosave, document: Document) -> None:
        """The dead window's copy goes only once this window has its own."""
        self._own_store().save(document, store.original)
        store.discard()
        store.close()
