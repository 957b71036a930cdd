"""Photos of what is being drawn, found again after every stroke."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage
from PySide6.QtWidgets import QLineEdit, QWidget

from studio.assistants.picture import Incoming, Picture, load
from studio.assistants.search.models import DEFAULT_BALANCE
from studio.runtime.progress import Progress
from studio.ui.canvas.widget import Canvas
from studio.ui.controllers.clipboard import incoming, offers_picture
from studio.ui.controllers.document import Change, DocumentController
from studio.ui.controllers.jobs import Policy
from studio.ui.dialogs import file_dialogs
from studio.ui.panels.base import Panel
from studio.ui.panels.search.chosen import Chosen
from studio.ui.panels.search.grid import RESULT_TYPE, Grid, Results
from studio.ui.panels.search.shelf import Contents, Shelf
from studio.ui.qimage import thumbnail
from studio.ui.widgets.basics import button, column, icon_button, label, row
from studio.ui.widgets.fitted import FittedImage
from studio.ui.widgets.slider import Slider

RESULTS = 240
TYPING_MS = 400  # a pause after which words count
LAYER_SIDE = 54
LAYERS = {"⅓": "The first third of the strokes", "⅔": "The first two thirds", "All": "All strokes"}


class SearchPanel(Panel):
    def __init__(self, controller: DocumentController, canvas: Canvas) -> None:
        super().__init__(controller, canvas)
        self._source: Incoming | None = None  # a picture to search by, instead of the drawing
        self._opened = self._is_photo = False
        self._typing = QTimer(self, singleShot=True, interval=TYPING_MS)
        self.shelf = Shelf(self)
        self.results = Results(controller.jobs.queue(Policy.QUEUE), self._thumbnail)
        self.grid = Grid(self.results)
        self.chosen = Chosen(self, self.grid, self.shelf)
        self._controls, self._advice = self._make_controls(), self._make_advice()
        for widget, stretch in (
            (self._controls, 0),
            (self.grid, 1),
            (self._advice, 1),
            (self.chosen.buttons, 0),
        ):
            self.body.addWidget(widget, stretch)
        self.footer.addWidget(self.shelf)

        controller.changed.connect(self._on_change)
        controller.opened.connect(self.trigger)
        self.shelf.changed.connect(self.search)
        self.shelf.meaning_declined.connect(self.words.clear)
        self.balance.valueChanged.connect(self._search_from_top)
        self.words.returnPressed.connect(self._enter_words)
        self.words.textChanged.connect(lambda: self._typing.start())
        self._typing.timeout.connect(self._search_from_top)
        self.chosen.more_wanted.connect(lambda path: self.search_by(path, is_photo=True))
        self.setAcceptDrops(True)
        self._show([], [])

    def _make_controls(self) -> QWidget:
        self.layers = [FittedImage(share) for share in LAYERS]
        for view, tip in zip(self.layers, LAYERS.values(), strict=True):
            view.setFixedSize(LAYER_SIDE, LAYER_SIDE)
            view.setToolTip(tip)
        self.back_button = icon_button("draw", "Search by the drawing again", self.trigger)
        by_file = icon_button("image-search-outline", "Search by a picture file", self.choose_picture)
        self.words = QLineEdit(placeholderText="Add words: black dog, on grass…", clearButtonEnabled=True)
        self.words.setAccessibleName("Words")
        tip = "At 0 the photos' shape alone counts, at 100 their subject alone."
        self.balance = Slider("Same shape  ↔  same subject", 0, 100, round(100 * DEFAULT_BALANCE), tip=tip)
        return column(row(*self.layers, None, self.back_button, by_file, spacing=4), self.words, self.balance)

    def _make_advice(self) -> QWidget:
        self.hint = label(role="hint")
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.hint.setContentsMargins(0, 0, 0, 8)
        self.add_button = button(
            "Add a folder of photos…", self.shelf.add_folder, "folder-plus-outline", primary=True
        )
        self.rebuild_button = button(
            "Rebuild the library", self.shelf.rebuild, "wrench-outline", primary=True
        )
        return column(None, self.hint, self.add_button, self.rebuild_button, None)

    def front_changed(self) -> None:
        if self.in_front and not self._opened:
            self._opened = True
            self.shelf.open()
        self.search()

    def trigger(self) -> None:
        self.search_by(None)

    def receive(self, picture: Picture) -> None:
        self.search_by(picture)

    def choose_picture(self) -> None:
        if path := file_dialogs.choose_picture(self, self.controller.settings):
            self.search_by(path)

    def search_by(self, source: Incoming | None, is_photo: bool = False) -> None:
        self._source, self._is_photo = source, is_photo
        self._search_from_top()

    def search(self) -> None:
        library, contents, document = self.shelf.library, self.shelf.contents, self.controller.document
        source, is_photo, balance = self._source, self._is_photo, self.balance.value() / 100
        words = self.words.text().strip() if contents.has_siglip else ""
        self.back_button.setVisible(source is not None)
        if not self.in_front:
            return
        if library is None or not contents.photos:
            self.job.cancel()
            self._show([], [])
            return

        def work(progress: Progress) -> tuple[list[Path], list[np.ndarray]]:
            from studio.assistants.search.query import as_query, document_query, photo_query, views_of

            if source is None:
                query = document_query(document)
            elif is_photo and isinstance(source, Path):
                query = photo_query(source)
            else:
                query = as_query(source if isinstance(source, Path) else load(source).pixels)
            if query is None and not words:
                library.warm_up()
                return [], []
            progress.check()
            found = library.search(query, RESULTS, words, balance, refresh=False)
            return [match.path for match in found], views_of(query, 2 * LAYER_SIDE)

        self.job.submit(self.shelf.watched(work), lambda found: self._show(*found), "Searching")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if offers_picture(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        if (found := incoming(event.mimeData())) and not event.mimeData().hasFormat(RESULT_TYPE):
            self.search_by(found[0])

    def _on_change(self, change: Change) -> None:
        if change.rect or change.new.selection is not change.old.selection:
            if change.new.active.strokes is not change.old.active.strokes:
                self._source = None
            self.search()

    def _search_from_top(self) -> None:
        self._typing.stop()
        self.grid.scrollToTop()
        self.search()

    def _enter_words(self) -> None:
        self.canvas.setFocus()
        if self.shelf.contents.has_siglip:
            self._search_from_top()
        elif self.words.text().strip():
            self.shelf.offer_meaning()

    def _show(self, paths: list[Path], views: list[np.ndarray]) -> None:
        if paths != self.results.paths:
            self.results.show(paths)
        for view, pixels in zip(self.layers, [*views, None, None, None], strict=False):
            view.show_image(QImage() if pixels is None else thumbnail(pixels, 2 * LAYER_SIDE))
        contents = self.shelf.contents
        self.hint.setText(_advice(contents, searched=bool(views)))
        self.grid.setVisible(bool(paths))
        self._advice.setVisible(not paths)
        self._controls.setVisible(bool(contents.photos))
        self.add_button.setVisible(not contents.photos and not contents.damaged)
        self.rebuild_button.setVisible(contents.damaged)

    def _thumbnail(self, path: Path) -> bytes | None:
        return self.shelf.library.thumbnail(path) if self.shelf.library else None


def _advice(contents: Contents, searched: bool) -> str:
    """What stands in place of the results."""
    if contents.damaged:
        return (
            "The library, Inkdesk's index of your photos, is damaged. The photos themselves are not.\n\n"
            "Rebuilding saves your list of folders and whatever else can be read, and indexes the rest again."
        )
    away = not contents.photos and any(folder in contents.skipped for folder in contents.folders)
    if away or (contents.photos and searched):
        return (
            "Your photos are out of reach. If their drive is unplugged, plug it in and press the "
            "refresh button below. If they have moved, add their new folder."
        )
    if contents.photos:
        return (
            "Draw something, and photos of it appear here.\n\n"
            "Drag one onto the canvas to draw over it, or double-click it for a closer look."
        )
    if contents.folders:
        return "No photos have been found in your folders yet."
    return (
        "Search finds your own photos of what you draw.\n\nAdd a folder to begin. "
        "The photos stay where they are, unchanged, and never leave this machine."
    )
