"""What can be done with the photo that is chosen among the results."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QImage
from PySide6.QtWidgets import QMenu, QWidget

from studio.assistants.picture import Picture
from studio.document import Document
from studio.ui.panels.base import Panel
from studio.ui.panels.search.dialogs import LargePreview
from studio.ui.panels.search.grid import RESULT_TYPE, Grid
from studio.ui.panels.search.shelf import Shelf
from studio.ui.qimage import thumbnail
from studio.ui.widgets.basics import button, row
from studio.ui.widgets.pictures import fill_send_menu, send_button
from studio.ui.widgets.theme import icon

PREVIEW_SIDE = 1600


class Chosen(QObject):
    more_wanted = Signal(Path)

    def __init__(self, panel: Panel, grid: Grid, shelf: Shelf) -> None:
        super().__init__(panel)
        self._controller, self._grid, self._shelf = panel.controller, grid, shelf
        self._reading = panel.queue()
        self._path: Path | None = None  # outlasts the results, since the large preview may still show it
        self._actions: list[tuple[str, Callable[[], object], str]] = [
            ("Draw over it", lambda: self._with_path(self.add_reference), "arrange-send-backward"),
            ("More like this", lambda: self._with_path(self.more_wanted.emit), "image-search-outline"),
            ("Show in folder", lambda: self._with_path(_show_in_folder), "folder-open-outline"),
        ]
        buttons: list[QWidget] = [button(*action) for action in self._actions]
        self.large = LargePreview(panel, [*buttons, send_button(self._controller, self._fetch, "search")])
        self.draw_button = button(*self._actions[0], tip="Put the photo under your sketch, faded")
        self.buttons = row(self.draw_button, send_button(self._controller, self._fetch, "search"))
        self.buttons.hide()

        grid.selectionModel().currentChanged.connect(self._on_chosen)
        grid.results.modelReset.connect(self.buttons.hide)
        grid.activated.connect(self.show_large)
        grid.customContextMenuRequested.connect(self._pop_up)
        self.large.stepped.connect(self._step)
        panel.canvas.setAcceptDrops(True)
        panel.canvas.installEventFilter(self)

    def show_large(self) -> None:
        if path := self._path:

            def show(image: QImage) -> None:
                self.large.view.show_image(image)
                self.large.caption.setText(str(path))
                self.large.show()

            self._reading.submit(lambda _: thumbnail(Picture.open(path).pixels, PREVIEW_SIDE), show)

    def add_reference(self, path: Path) -> None:
        if library := self._shelf.library:

            def work(document: Document) -> Document:
                from studio.assistants.search.reference import with_reference

                return with_reference(document, path, library)

            self._controller.edit("Add reference", work)

    def menu(self) -> QMenu:
        menu = QMenu(self._grid)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for title, action, icon_name in [("Large preview", self.show_large, "magnify"), *self._actions]:
            menu.addAction(icon(icon_name), title, action)
        fill_send_menu(menu.addMenu("Send to"), self._controller, self._fetch, "search")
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

    def _on_chosen(self) -> None:
        self._path = self._grid.chosen or self._path
        self.buttons.setVisible(self._grid.chosen is not None)
        if self.large.isVisible():
            self.show_large()

    def _step(self, by: int) -> None:
        if (index := self._grid.results.index(self._grid.currentIndex().row() + by)).isValid():
            self._grid.setCurrentIndex(index)

    def _pop_up(self, at: QPoint) -> None:
        if self._grid.indexAt(at).isValid():
            self.menu().popup(self._grid.viewport().mapToGlobal(at))

    def _with_path(self, action: Callable[[Path], object]) -> None:
        if self._path:
            action(self._path)

    def _fetch(self, deliver: Callable[[Picture], object]) -> None:
        self._with_path(lambda path: self._reading.submit(lambda _: Picture.open(path), deliver))


def _show_in_folder(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(path.parent))
