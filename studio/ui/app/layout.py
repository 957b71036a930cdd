"""The geometry of the window and its docks: the default, the saved one, and with the panels hidden."""

from collections.abc import Mapping

from PySide6.QtCore import QByteArray, QObject, QPoint, Qt, Signal
from PySide6.QtWidgets import QDockWidget, QMainWindow, QToolBar, QWidget

from studio.ui.controllers.settings import Settings

Area = Qt.DockWidgetArea


class DockLayout(QObject):
    panels_hidden = Signal(bool)

    def __init__(self, window: QMainWindow, docks: Mapping[str, QDockWidget], settings: Settings) -> None:
        super().__init__(window)
        self._window, self._docks, self._settings = window, docks, settings
        self._hidden: list[QWidget] = []

    def restore(self) -> None:
        window = self._window
        geometry, layout = (
            QByteArray.fromHex(self._settings.get(key, "").encode()) for key in ("geometry", "layout")
        )
        if not window.restoreGeometry(geometry):
            room = window.screen().availableGeometry()
            window.resize(min(room.width(), 1600), min(room.height() - 32, 1000))
        self._lay_out()
        window.restoreState(layout)
        self._docks["Reference"].visibilityChanged.connect(self._place_reference)

    def remember(self) -> None:
        self._show_hidden()
        for key, state in (("geometry", self._window.saveGeometry()), ("layout", self._window.saveState())):
            self._settings.set(key, bytes(state.data()).hex())

    def reset(self) -> None:
        self._show_hidden()
        self._settings.set("reference_placed", False)
        self._lay_out()

    def toggle_panels(self) -> None:
        if self._hidden:
            self._show_hidden()
            return
        bars = self._window.findChildren(QToolBar, options=Qt.FindChildOption.FindDirectChildrenOnly)
        panels = [*self._docks.values(), *bars, self._window.statusBar()]
        self._hidden = [widget for widget in panels if widget.isVisible()]
        for widget in self._hidden:
            widget.hide()
        self.panels_hidden.emit(True)

    def _show_hidden(self) -> None:
        while self._hidden:
            self._hidden.pop(0).show()
        self.panels_hidden.emit(False)

    def _lay_out(self) -> None:
        window = self._window
        for title, dock in self._docks.items():
            dock.setFloating(False)
            on_left = title in ("Colour", "Layers")
            window.addDockWidget(Area.LeftDockWidgetArea if on_left else Area.RightDockWidgetArea, dock)
            dock.setVisible(title != "Reference")
        color, layers, assistants, reference = self._docks.values()
        reference.setFloating(True)
        window.resizeDocks([color, layers], [235, 420], Qt.Orientation.Vertical)
        window.resizeDocks([layers, assistants], [228, 320], Qt.Orientation.Horizontal)

    def _place_reference(self, visible: bool) -> None:
        """In the canvas's corner the first time, and after that wherever the user leaves it."""
        dock, canvas_area = self._docks["Reference"], self._window.centralWidget()
        if (
            canvas_area
            and visible
            and dock.isFloating()
            and not self._settings.get("reference_placed", False)
        ):
            self._settings.set("reference_placed", True)
            dock.resize(dock.sizeHint())
            corner = canvas_area.rect().bottomRight() - dock.rect().bottomRight() - QPoint(12, 12)
            dock.move(canvas_area.mapToGlobal(corner))
