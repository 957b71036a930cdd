"""What can be done with the photo that is chosen among the results."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage
from PySide6.QtWidgets import QMenu, QWidget

from studio.ui.controllers.sending import picture_job, send
from studio.ui.panels.base import Panel
from studio.ui.panels.search.dialogs import LargePreview
from studio.ui.panels.search.grid import ResultGrid
from studio.ui.panels.search.marks import MARKS, MarksRow
from studio.ui.qimage import thumbnail
from studio.ui.widgets.basics import button, row
from studio.ui.widgets.send_menu import fill_send_menu, send_button
from studio.ui.widgets.theme import icon

PREVIEW_SIDE = 1600  # pixels


class ResultActions(QObject):
    def __init__(self, panel: Panel, grid: ResultGrid, marks: MarksRow) -> None:
        super().__init__(panel)
        self._assistant, self._grid = panel.assistant, grid
        assistant, parameters = panel.assistant, panel.assistant.parameters
        self._reading = assistant.documents.jobs.queue()
        panel.status.watch(self._reading)
        self._actions: list[tuple[str, Callable[[], object], str]] = [
            ("Draw over it", assistant.apply, "arrange-send-backward"),
            *(
                (title, partial(lambda liked: marks.toggle(parameters["photo"], liked), liked), icon_name)
                for liked, (title, icon_name) in MARKS.items()
            ),
            ("More like this", self._search_by_it, "image-search-outline"),
            ("Show in folder", self._show_in_folder, "folder-open-outline"),
        ]
        buttons: list[QWidget] = [button(*action) for action in self._actions]
        self.large = LargePreview(panel, [*buttons, send_button(partial(send, assistant), "search")])
        panel.apply_button.setText("Draw over it")
        panel.apply_button.setToolTip("Put the photo under your sketch, faded")
        self.buttons = row(panel.apply_button, panel.send_button)
        self.buttons.hide()

        grid.selectionModel().currentChanged.connect(self._on_chosen)
        grid.results.modelReset.connect(self._on_new_results)
        grid.marked.connect(marks.toggle)
        grid.activated.connect(self.show_large)
        grid.customContextMenuRequested.connect(self._pop_up)
        self.large.stepped.connect(self._step)

    def show_large(self) -> None:
        if path := self._assistant.parameters["photo"]:

            def show(image: QImage) -> None:
                self.large.view.show_image(image)
                liked = self._assistant.parameters["marks"].get(path)
                self.large.caption.setText(str(path) if liked is None else f"{MARKS[liked][0]}d: {path}")
                self.large.show()

            read = picture_job(self._assistant)
            self._reading.submit(lambda progress: thumbnail(read(progress).pixels, PREVIEW_SIDE), show)

    def menu(self) -> QMenu:
        menu = QMenu(self._grid)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for title, action, icon_name in [("Large preview", self.show_large, "magnify"), *self._actions]:
            menu.addAction(icon(icon_name), title, lambda action=action: action())
        fill_send_menu(menu.addMenu("Send to"), partial(send, self._assistant), "search")
        return menu

    def _on_chosen(self) -> None:
        if chosen := self._grid.chosen:  # it outlasts the results, since the large preview may still show it
            self._assistant.set(photo=chosen, flipped=chosen in self._grid.results.mirrored)
        self.buttons.setVisible(chosen is not None)
        if self.large.isVisible():
            self.show_large()

    def _on_new_results(self) -> None:
        """The large preview's photo stays chosen, so that the arrow keys step on from it."""
        self.buttons.hide()
        results, photo = self._grid.results, self._assistant.parameters["photo"]
        if self.large.isVisible() and photo in results.paths:
            self._grid.setCurrentIndex(results.index(results.paths.index(photo)))

    def _step(self, by: int) -> None:
        if (index := self._grid.results.index(self._grid.currentIndex().row() + by)).isValid():
            self._grid.setCurrentIndex(index)

    def _pop_up(self, at: QPoint) -> None:
        if self._grid.indexAt(at).isValid():
            self.menu().popup(self._grid.viewport().mapToGlobal(at))

    def _search_by_it(self) -> None:
        parameters = self._assistant.parameters
        self._assistant.set(example=(parameters["photo"], parameters["flipped"]))

    def _show_in_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self._assistant.parameters["photo"].parent))
