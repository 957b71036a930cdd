"""Photos of what is being drawn, found again after every stroke."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QDragEnterEvent, QDropEvent, QImage
from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from studio.document import Document
from studio.document.arrange import with_pictures
from studio.runtime.progress import Progress
from studio.search.models import DEFAULT_BALANCE
from studio.ui import dialogs
from studio.ui.canvas.widget import Canvas
from studio.ui.desk import Change, Desk
from studio.ui.jobs import Policy
from studio.ui.panel import Panel
from studio.ui.panels.search.dialogs import FittedImage, LargePreview
from studio.ui.panels.search.grid import RESULT_TYPE, Grid, Results
from studio.ui.panels.search.shelf import Contents, Shelf
from studio.ui.picture import Picture, Source, load, offers_picture, sources, thumbnail
from studio.ui.widgets.basics import button, icon_button, label, row
from studio.ui.widgets.pictures import fill_send_menu, send_button
from studio.ui.widgets.slider import Slider

RESULTS = 240
LAYER_SIDE, PREVIEW_SIDE = 54, 1600
REFERENCE_OPACITY = 0.35
LAYER_TIPS = ("The first third of the strokes", "The first two thirds", "All strokes")


class SearchPanel(Panel):
    def __init__(self, desk: Desk, canvas: Canvas) -> None:
        super().__init__(desk, canvas)
        self._source: Source | None = None  # a picture to search by, instead of the drawing
        self._opened = self._is_photo = False
        self._reading = self.lane()
        self.shelf = Shelf(self)
        self.results = Results(desk.jobs.lane(Policy.QUEUE), self._thumbnail)
        self.grid = Grid(self.results)
        self.layers = [FittedImage() for _ in LAYER_TIPS]
        for view, tip in zip(self.layers, LAYER_TIPS, strict=True):
            view.setFixedSize(LAYER_SIDE, LAYER_SIDE)
            view.setToolTip(tip)
        self.back_button = icon_button("draw", "Search by the drawing again", self.trigger)
        by_file = icon_button("image-search-outline", "Search by a picture file", self.choose_picture)
        self.words = QLineEdit(placeholderText="Add words: red, at night…", clearButtonEnabled=True)
        self.words.setAccessibleName("Words")
        tip = "At 0 the photos' shape alone counts, at 100 their subject alone."
        self.balance = Slider("Same shape  ↔  same subject", 0, 100, round(100 * DEFAULT_BALANCE), tip=tip)
        self.hint = label(role="hint")
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.add_button = button(
            "Add a folder of photos…", self.shelf.add_folder, "folder-plus-outline", primary=True
        )
        self._controls = [
            row(*self.layers, None, self.back_button, by_file, spacing=4),
            self.words,
            self.balance,
        ]
        for widget in self._controls:
            self.body.addWidget(widget)
        self.body.addWidget(self.grid, 1)
        self.body.addWidget(self.hint, 1)
        self.body.addWidget(self.add_button)
        self.footer.addWidget(self.shelf)
        self._actions: list[tuple[str, Callable[[], object], str]] = [
            ("Use as reference", lambda: self._with_chosen(self.add_reference), "layers-plus"),
            ("More like this", lambda: self._with_chosen(self.more_like), "image-search-outline"),
            ("Show in folder", lambda: self._with_chosen(_show_in_folder), "folder-open-outline"),
        ]
        buttons: list[QWidget] = [button(*action) for action in self._actions]
        self.large = LargePreview(self, [*buttons, send_button(desk, self._fetch, "search")])
        self._chosen: Path | None = None

        desk.changed.connect(self._on_change)
        desk.opened.connect(self.trigger)
        self.shelf.changed.connect(self.search)
        self.balance.valueChanged.connect(self.search)
        self.words.returnPressed.connect(self._enter_words)
        self.words.textChanged.connect(lambda text: None if text else self.search())
        self.grid.selectionModel().currentChanged.connect(self._on_chosen)
        self.grid.activated.connect(self.show_large)
        self.grid.customContextMenuRequested.connect(self._pop_up)
        self.large.stepped.connect(self._step)
        self.setAcceptDrops(True)
        canvas.setAcceptDrops(True)
        canvas.installEventFilter(self)
        self._show([], [])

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
        if path := dialogs.choose_picture(self, self.desk.settings):
            self.search_by(path)

    def more_like(self, path: Path) -> None:
        self.search_by(path, is_photo=True)

    def search_by(self, source: Source | None, is_photo: bool = False) -> None:
        self._source, self._is_photo = source, is_photo
        self.grid.scrollToTop()
        self.search()

    def search(self) -> None:
        library, source, document = self.shelf.library, self._source, self.desk.document
        words, balance = self.words.text().strip(), self.balance.value() / 100
        is_photo = self._is_photo
        if library is None or not self.in_front:
            return
        if not self.shelf.contents.photos:
            self.job.cancel()
            self._show([], [])
            return

        def work(progress: Progress) -> tuple[list[Path], list[np.ndarray]]:
            from studio.workflows.search_query import as_query, document_query, photo_query, views_of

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

        self.job.submit(work, lambda found: self._show(*found), "Searching")

    def show_large(self) -> None:
        if path := self._chosen:

            def show(image: QImage) -> None:
                self.large.view.show_image(image)
                self.large.caption.setText(str(path))
                self.large.show()

            self._reading.submit(lambda _: thumbnail(Picture.open(path).pixels, PREVIEW_SIDE), show)

    def add_reference(self, path: Path) -> None:
        """A faded layer under the one being drawn on."""

        def work(document: Document) -> Document:
            picture = Picture.open(path)
            added = with_pictures(document, [(picture.name, picture.pixels, None)], below=True)
            layer = next(layer for layer in added.walk() if not document.find(layer.id))
            faded = added.with_layer(layer.id, opacity=REFERENCE_OPACITY)
            return replace(faded, active_id=document.active.id)

        self.desk.edit("Add reference", work)

    def result_menu(self) -> QMenu:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Large preview", self.show_large)
        for title, action, _ in self._actions:
            menu.addAction(title, action)
        fill_send_menu(menu.addMenu("Send to"), self.desk, self._fetch, "search")
        return menu

    def eventFilter(self, watched: QObject, event: Any) -> bool:
        """Results that are dropped on the canvas; the window takes all other drops."""
        dragging = event.type() in (QEvent.Type.DragEnter, QEvent.Type.DragMove, QEvent.Type.Drop)
        if not dragging or not event.mimeData().hasFormat(RESULT_TYPE):
            return False
        event.acceptProposedAction()
        if event.type() == QEvent.Type.Drop:
            self.add_reference(Path(os.fsdecode(bytes(event.mimeData().data(RESULT_TYPE).data()))))
        return True

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if offers_picture(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        if (found := sources(event.mimeData())) and not event.mimeData().hasFormat(RESULT_TYPE):
            self.search_by(found[0])

    def _on_change(self, change: Change) -> None:
        if change.rect or change.new.selection is not change.old.selection:
            if change.new.active.strokes is not change.old.active.strokes:
                self._source = None
            self.search()

    def _enter_words(self) -> None:
        self.canvas.setFocus()
        if self.shelf.contents.has_siglip:
            self.search()
        else:
            self.shelf.offer_meaning()

    def _show(self, paths: list[Path], views: list[np.ndarray]) -> None:
        if paths != self.results.paths:
            self.results.show(paths)
        for view, pixels in zip(self.layers, [*views, None, None, None], strict=False):
            view.show_image(QImage() if pixels is None else thumbnail(pixels, 2 * LAYER_SIDE))
        contents = self.shelf.contents
        self.hint.setText(_advice(contents, searched=bool(views)))
        self.grid.setVisible(bool(paths))
        self.hint.setVisible(not paths)
        self.add_button.setVisible(not contents.photos)
        for widget in self._controls:
            widget.setVisible(bool(contents.photos))
        self.back_button.setVisible(self._source is not None)

    def _thumbnail(self, path: Path) -> bytes | None:
        return self.shelf.library.thumbnail(path) if self.shelf.library else None

    def _on_chosen(self) -> None:
        self._chosen = self.grid.chosen or self._chosen
        if self.large.isVisible():
            self.show_large()

    def _step(self, by: int) -> None:
        if (index := self.results.index(self.grid.currentIndex().row() + by)).isValid():
            self.grid.setCurrentIndex(index)

    def _pop_up(self, at: QPoint) -> None:
        if self.grid.indexAt(at).isValid():
            self.result_menu().popup(self.grid.viewport().mapToGlobal(at))

    def _with_chosen(self, action: Callable[[Path], object]) -> None:
        if self._chosen:
            action(self._chosen)

    def _fetch(self, deliver: Callable[[Picture], object]) -> None:
        self._with_chosen(lambda path: self._reading.submit(lambda _: Picture.open(path), deliver))


def _advice(contents: Contents, searched: bool) -> str:
    """What stands in place of the results."""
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


def _show_in_folder(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(path.parent))
