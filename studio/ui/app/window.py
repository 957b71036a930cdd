"""The main window: the workspace with its menus, what is dropped on it, and closing it."""

from pathlib import Path

from PySide6.QtCore import QPointF, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent

from studio.document.paper import is_blank
from studio.document.placing import Point
from studio.files import LAYERED_SUFFIXES
from studio.ui.app.menus import build_menus
from studio.ui.app.workspace import Workspace
from studio.ui.controllers.clipboard import RESULT_TYPE, accept_copy, incoming, leave_clipboard


class Window(Workspace):
    closed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._may_close = self._closing = False
        self.setAcceptDrops(True)
        build_menus(self)
        self.dock_layout.restore()
        self.canvas.setFocus()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if accept_copy(event) and event.source() and self.canvas.staged:
            self.canvas.preview.set_enabled(False)  # the user must see the drawing to aim at it

    def dropEvent(self, event: QDropEvent) -> None:
        if not accept_copy(event):
            return
        data, centre = event.mimeData(), self._canvas_point(event.position())
        if data.hasFormat(RESULT_TYPE) and event.source():  # and so from this very window
            assistant = self.assistants.bring_to_front(bytes(data.data(RESULT_TYPE).data()).decode())
            hand_over = (lambda _: self.toolbox.choose("transform")) if assistant.takes_photos else None
            return assistant.apply(centre, hand_over)
        found = incoming(data)
        is_drawing = isinstance(found[0], Path) and found[0].suffix.lower() in LAYERED_SUFFIXES
        untouched = is_blank(self.controller.document) and not self.file_controller.modified
        if is_drawing or (untouched and not (event.source() or self.canvas.staged)):
            self.take(found)
        else:
            self.add_pictures(found, centre)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close:
            event.ignore()
            self._closing = True
            self.file_controller.when_safe(self._allow_close, quitting=True)
            self._closing = False
        if not self._may_close or self.controller.jobs.closed:
            event.setAccepted(self._may_close)
            return
        event.accept()
        self.dock_layout.remember()
        settings = self.controller.settings
        settings.set("assistant", self.front_name)
        self.brush_settings.remember()
        settings.flush()
        if self.training:
            self.training.shut_down()
        self.controller.jobs.close()
        self.recovery.close()
        leave_clipboard()
        self.closed.emit()

    def _allow_close(self) -> None:
        self._may_close = True
        if not self._closing:  # after a save, which ends later than the close event that asked for it
            self.close()

    def _canvas_point(self, position: QPointF) -> Point | None:
        """The point of the drawing under a position in the window, if the drawing shows there."""
        local = self.canvas.mapFrom(self, position)
        point = self.canvas.view.to_canvas.map(local)
        on_page = 0 <= point.x() < self.canvas.shown.width and 0 <= point.y() < self.canvas.shown.height
        in_view = self.canvas.rect().contains(local.toPoint()) and not self.canvas.staged
        return (point.x(), point.y()) if on_page and in_view else None
