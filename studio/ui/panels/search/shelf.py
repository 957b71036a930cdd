"""The panel's footer: what the library holds, and keeping it indexed."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QVBoxLayout, QWidget

from studio.assistants.search.models import SIGLIP
from studio.errors import Cancelled
from studio.runtime.progress import Progress
from studio.ui.controllers.jobs import Policy
from studio.ui.panels.base import Panel
from studio.ui.panels.search.dialogs import FolderList
from studio.ui.widgets.basics import button, icon_button, label, row
from studio.ui.widgets.models import ModelChooser

if TYPE_CHECKING:
    from studio.assistants.search.api import Library

T = TypeVar("T")
REFRESH_SECONDS = 5.0  # between new results while indexing


@dataclass(frozen=True)
class Contents:
    folders: list[str] = field(default_factory=list)
    photos: int = 0
    skipped: dict[str, str] = field(default_factory=dict)
    has_siglip: bool = True
    damaged: bool = False


class Shelf(QWidget):
    changed = Signal()  # a search may now give other results
    meaning_declined = Signal()  # or its download was stopped, or failed
    _found_damaged = Signal()  # from a job's thread

    def __init__(self, panel: Panel) -> None:
        super().__init__(panel)
        self._panel = panel
        self.library: Library | None = None
        self.contents = Contents()
        self._indexing = panel.queue(Policy.BACKGROUND)
        self._errands = panel.queue(Policy.QUEUE)
        self._unfinished, self._refreshed = False, 0.0
        self.models = ModelChooser("search", {"Standard": None})
        self.models.setCurrentText(panel.controller.settings.get("search/model", ""))
        self.dialog = FolderList(self, self.add_folder, self.remove_folder, self.models)
        self.summary = label(role="hint", wrap=False)
        self.pause_button = icon_button("pause", "Pause indexing", self._indexing.cancel)
        self.scan_button = icon_button(
            "refresh", "Resume indexing, or look for new and changed photos", self.index
        )
        self.meaning_button = button(
            f"Search by meaning too ({SIGLIP.megabytes / 1000:.1f} GB)…",
            self.offer_meaning,
            "download",
            "SigLIP 2 finds the right subject far more often, and understands words.",
        )
        folders = icon_button("folder-multiple-image", "Folders, skipped files and model", self.dialog.show)
        add = icon_button("folder-plus-outline", "Add a folder of photos", self.add_folder)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.meaning_button)
        layout.addWidget(
            row(self.summary, None, self.pause_button, self.scan_button, add, folders, spacing=2)
        )
        self.models.chosen.connect(self.open)
        self._found_damaged.connect(self._show_damage)
        self._indexing.busy_changed.connect(self._on_busy)
        self._indexing.failed.connect(
            panel.controller.warn
        )  # the panel's own line is cleared by the next search
        self._indexing.progressed.connect(self._on_progress)
        self._show(self.contents)

    def open(self) -> None:
        """Opens the user's library with the chosen model, and brings it up to date."""
        weights = self.models.path
        self._panel.controller.settings.set("search/model", self.models.currentText())

        def work(_: Progress) -> Library:
            from studio.assistants.search.api import Library

            return Library(weights=weights)

        def done(library: Library) -> None:
            self.library = library
            self._refresh()
            self.index()

        self._errands.submit(self.watched(work), done)

    def watched(self, work: Callable[[Progress], T]) -> Callable[[Progress], T]:
        """A job that uses the library. If that is damaged, the panel offers to rebuild it."""

        def run(progress: Progress) -> T:
            from studio.assistants.search.library.database import DamagedLibrary

            try:
                return work(progress)
            except DamagedLibrary as error:
                self._found_damaged.emit()
                raise Cancelled from error

        return run

    def rebuild(self) -> None:
        def work(_: Progress) -> Path:
            from studio.assistants.search.api import Library

            return Library.rebuild()

        def done(aside: Path) -> None:
            self._panel.controller.say(f"The library is rebuilt. The damaged file is kept as {aside}")
            self.open()

        if not self._errands.busy:
            self._errands.submit(work, done, "Rebuilding the library")

    def add_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Add a folder of photos"):
            self._errands.when_idle(lambda: self._add(folder))  # the library may still be opening

    def _add(self, folder: str) -> None:
        if (library := self.library) is None:
            self.open()  # it failed to open: this shows why
            return
        first = not self.contents.folders

        def added(_: object) -> None:
            self.index()
            if first and not self.contents.has_siglip:
                self.offer_meaning()

        self._errands.submit(self.watched(lambda _: library.add([folder])), added)

    def remove_folder(self, folder: str) -> None:
        if (library := self.library) is not None:
            # On the indexing queue, so that a run under way can't put its photos back.
            self._indexing.submit(self.watched(lambda _: library.remove(folder)), lambda _: self.index())

    def offer_meaning(self) -> None:
        self._panel.need([SIGLIP], self.index, self.meaning_declined.emit)

    def index(self) -> None:
        if (library := self.library) is None:
            return

        def work(progress: Progress) -> None:
            library.index(shape_only=SIGLIP.folder() is None, progress=progress)

        self._unfinished = True
        self._indexing.submit(self.watched(work), lambda _: setattr(self, "_unfinished", False))

    def _on_busy(self, busy: bool) -> None:
        self._refreshed = time.monotonic()
        self._refresh()

    def _on_progress(self, fraction: float, message: str) -> None:
        if fraction and time.monotonic() - self._refreshed > REFRESH_SECONDS:
            self._on_busy(True)

    def _refresh(self) -> None:
        if (library := self.library) is None:
            return

        def look(_: Progress) -> Contents:
            return Contents(library.folders, library.count, library.skipped, SIGLIP.folder() is not None)

        self._errands.submit(self.watched(look), self._show)

    def _show_damage(self) -> None:
        self.library = None
        self._indexing.cancel()
        self._errands.cancel()
        self._show(Contents(damaged=True))

    def _show(self, contents: Contents) -> None:
        self.contents, busy = contents, self._indexing.busy
        notes = [f"{contents.photos:,} photo{'s' * (contents.photos != 1)}"]
        notes += ["paused"] if self._unfinished and not busy else []
        notes += [f"{len(contents.skipped):,} skipped"] if contents.skipped and len(notes) < 2 else []
        self.setVisible(not contents.damaged)
        self.summary.setText(", ".join(notes))
        self.pause_button.setVisible(busy)
        self.scan_button.setVisible(not busy and bool(contents.folders))
        self.meaning_button.setVisible(bool(contents.folders) and not contents.has_siglip)
        self.dialog.show_library(contents.folders, contents.skipped)
        self.changed.emit()
