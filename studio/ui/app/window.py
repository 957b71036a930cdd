"""The main window: puts the canvas, the panels and the menus together."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow

from studio.assistants.picture import Incoming, Picture, load
from studio.document import Document
from studio.document.paper import is_blank
from studio.files import LAYERED_SUFFIXES
from studio.ui.app.actions import Actions
from studio.ui.app.layout import Arrangement
from studio.ui.app.menus import build_menus
from studio.ui.canvas.area import CanvasArea
from studio.ui.canvas.widget import Canvas
from studio.ui.controllers.clipboard import copy_to_clipboard, incoming, leave_clipboard, offers_picture
from studio.ui.controllers.document import DocumentController
from studio.ui.controllers.export import Exports
from studio.ui.controllers.files import FileController
from studio.ui.controllers.recovery import Recovery
from studio.ui.docks.assistants import Assistants
from studio.ui.docks.color import ColorDock
from studio.ui.docks.frame import Dock
from studio.ui.docks.layers import LayersDock
from studio.ui.docks.options import ToolOptions
from studio.ui.docks.reference import ReferenceDock
from studio.ui.docks.status import StatusBar
from studio.ui.panels.base import Panel
from studio.ui.tools.brush_settings import BrushSettings
from studio.ui.tools.toolbox import Toolbox
from studio.ui.widgets.theme import apply_theme

if TYPE_CHECKING:
    from studio.ui.training.window import TrainWindow


class Window(QMainWindow):
    closed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.controller = controller = DocumentController(self)
        apply_theme(controller.settings.get("theme", "dark"))
        self.brush_settings = BrushSettings(controller.settings, self)
        self.canvas = Canvas(controller)
        self.toolbox = Toolbox(self.canvas, self.brush_settings)
        self.file_controller = FileController(self, controller)
        self.exports = Exports(self.canvas, self.file_controller)
        self.recovery = Recovery(self, controller, self.file_controller)
        self.commands = Actions(self, controller)
        self.canvas_area = CanvasArea(self.canvas)
        self.options = ToolOptions(self.canvas)
        self.color = ColorDock(self.brush_settings, controller.settings)
        self.layers = LayersDock(controller)
        self.assistants = Assistants(controller, self.canvas)
        self.reference = ReferenceDock(controller)
        self.status = StatusBar(self.canvas)
        contents = {
            "Colour": self.color,
            "Layers": self.layers,
            "Assistants": self.assistants,
            "Reference": self.reference,
        }
        self.docks = {title: Dock(title, content) for title, content in contents.items()}
        self.arrangement = Arrangement(self, self.docks, controller.settings)
        self._training: TrainWindow | None = None
        self._may_close = self._closing = False
        self.setCentralWidget(self.canvas_area)
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)
        build_menus(self)
        for queue in (controller.edits, self.file_controller.reading, controller.exporting):
            self.status.jobs.watch(queue)
        self.status.jobs.watch(self.file_controller.writing, stoppable=False)
        controller.sent.connect(self._deliver)
        self.file_controller.changed.connect(self._show_title)
        self.canvas_area.sample_wanted.connect(self.open_sample)
        self.canvas_area.file_wanted.connect(self.file_controller.choose_and_open)
        self.reference.view.picked.connect(self.brush_settings.set_color)
        self._show_title()
        self.arrangement.restore()
        self.canvas.setFocus()

    def panel(self, key: str) -> Panel:
        """Brings an assistant to the front."""
        self.docks["Assistants"].show()
        return self.assistants.open(key)

    def take(self, found: Sequence[Incoming]) -> None:
        """Opens the first file, and adds the rest as layers."""
        first, *rest = found
        if isinstance(first, Path):
            self.file_controller.open(
                first, (lambda: self.controller.place("Add picture", rest)) if rest else None
            )
        else:
            self.controller.place("Add picture", found)

    def paste(self) -> None:
        if found := incoming(QApplication.clipboard().mimeData()):
            self._add(found)
        else:
            self.controller.warn("There is no picture on the clipboard.")

    def new_drawing(self) -> None:
        from studio.ui.dialogs.sizes import SizeDialog

        dialog = SizeDialog(self, "new", self.controller.document)
        if dialog.exec():
            document = Document.blank(dialog.across.value(), dialog.down.value(), dialog.resolution)
            self.file_controller.when_safe(lambda: self.file_controller.start(document))
        dialog.deleteLater()

    def open_sample(self) -> None:
        def point_on() -> None:
            self.panel("lines")
            self.controller.say("Here is a rough. Now press Clean, in the Lines panel.")

        self.file_controller.open_sample(point_on)

    def show_preferences(self, keys_first: bool = False) -> None:
        from studio.ui.dialogs.preferences import Preferences

        Preferences(self, self.brush_settings, self.commands, keys_first).open()

    def show_training(self) -> None:
        from studio.ui.training.window import TrainWindow

        if not self._training:
            self._training = TrainWindow(self)
            self._training.ended.connect(self.controller.say)
        self._training.show()
        self._training.raise_()

    def set_theme(self, name: str) -> None:
        self.controller.settings.set("theme", name)
        apply_theme(name)

    def focus_next_panel(self) -> None:
        stops = {
            self.canvas: self.canvas,
            self.options: self.options,
            self.color: self.color.swatches,
            self.layers: self.layers.list,
            self.assistants: self.assistants.tabs.buttons[self.assistants.tabs.current or "lines"],
        }
        areas, focus = [area for area, stop in stops.items() if stop.isVisible()], QApplication.focusWidget()
        here = next(
            (i for i, area in enumerate(areas) if focus and (area is focus or area.isAncestorOf(focus))), -1
        )
        stops[areas[(here + 1) % len(areas)]].setFocus(Qt.FocusReason.TabFocusReason)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if offers_picture(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        if not (found := incoming(event.mimeData())):
            return
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        is_drawing = isinstance(found[0], Path) and found[0].suffix.lower() in LAYERED_SUFFIXES
        untouched = (
            is_blank(self.controller.document)
            and not self.file_controller.modified
            and event.source() is None
        )
        if is_drawing or (untouched and not self.canvas.staged):
            self.take(found)
        elif event.source():
            self.controller.place("Add picture", found)
        else:
            self._add(found)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close:
            event.ignore()
            self._closing = True
            self.controller.exporting.when_idle(lambda: self.file_controller.when_safe(self._allow_close))
            self._closing = False
        if not self._may_close or self.controller.jobs.closed:
            event.setAccepted(self._may_close)
            return
        event.accept()
        self.arrangement.remember()
        settings = self.controller.settings
        settings.set("assistant", self.assistants.tabs.current or "lines")
        self.brush_settings.remember()
        settings.flush()
        if self._training:
            self._training.shut_down()
        self.controller.jobs.close()
        self.recovery.close()
        leave_clipboard()
        self.closed.emit()

    def _allow_close(self) -> None:
        self._may_close = True
        if not self._closing:  # after a save, which ends later than the close event that asked for it
            self.close()

    def _show_title(self) -> None:
        name = self.file_controller.path.name if self.file_controller.path else self.file_controller.name
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – Inkdesk")
        self.setWindowModified(self.file_controller.modified)

    def _add(self, found: Sequence[Incoming]) -> None:
        """As layers or, while an assistant's photo is on the canvas, in place of that."""
        if self.canvas.staged and (panel := self.assistants.front):
            self.file_controller.reading.submit(
                lambda _: load(found[0]), panel.receive, "Reading the picture"
            )
        else:
            self.controller.place("Add picture", found)

    def _deliver(self, target: str, picture: Picture) -> None:
        if target == "layer":
            self.controller.place("Add picture", [picture])
        elif target == "under":
            self.controller.place_under(picture)
        elif target == "reference":
            self.reference.take(picture)
            self.docks["Reference"].show()
        elif target == "clipboard":
            copy_to_clipboard(picture)
            self.controller.say("Copied to the clipboard")
        elif target == "file":
            self.exports.picture(picture)
        else:
            self.panel(target).receive(picture)
