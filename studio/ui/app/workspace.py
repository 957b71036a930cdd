"""The main window's parts, and the commands that span several of them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMainWindow

from studio.assistants.picture import Incoming, Picture
from studio.assistants.registry import ASSISTANTS
from studio.assistants.results import applied_at
from studio.assistants.session import Source
from studio.document import Document
from studio.document.placing import Point
from studio.errors import InkdeskError
from studio.ui.app.export import Exports
from studio.ui.app.layout import DockLayout
from studio.ui.canvas.area import CanvasArea
from studio.ui.canvas.widget import Canvas
from studio.ui.controllers.actions import Actions
from studio.ui.controllers.assistants import Assistants
from studio.ui.controllers.clipboard import copy_to_clipboard, incoming
from studio.ui.controllers.document import DocumentController
from studio.ui.controllers.files import FileController
from studio.ui.controllers.recovery import Recovery
from studio.ui.docks.assistants import AssistantsDock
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


class Workspace(QMainWindow):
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
        self.canvas_area = CanvasArea(self.canvas, self.file_controller.recent)
        self.options = ToolOptions(self.canvas)
        self.color = ColorDock(self.brush_settings, controller.settings)
        self.layers = LayersDock(controller)
        self.assistants = Assistants(controller)
        self.panels = AssistantsDock(self.assistants, self.canvas)
        self.reference = ReferenceDock(controller)
        self.status = StatusBar(self.canvas)
        contents = {
            "Colour": self.color,
            "Layers": self.layers,
            "Assistants": self.panels,
            "Reference": self.reference,
        }
        self.docks = {title: Dock(title, content) for title, content in contents.items()}
        self.dock_layout = DockLayout(self, self.docks, controller.settings)
        self.training: TrainWindow | None = None
        self.setCentralWidget(self.canvas_area)
        self.setStatusBar(self.status)
        for queue in (controller.edits, self.file_controller.reading, controller.exporting):
            self.status.jobs.watch(queue)
        self.status.jobs.watch(self.file_controller.writing, stoppable=False)
        controller.sent.connect(self._deliver)
        self.file_controller.changed.connect(self._show_title)
        self.canvas_area.welcome.sample_wanted.connect(self.open_sample)
        self.canvas_area.welcome.file_wanted.connect(self.file_controller.choose_and_open)
        self.canvas_area.welcome.recent_wanted.connect(self.file_controller.open)
        self.reference.view.picked.connect(self.brush_settings.set_color)
        self._show_title()

    @property
    def front_name(self) -> str:
        return self.assistants.front.entry.name if self.assistants.front else next(iter(ASSISTANTS))

    def panel(self, name: str) -> Panel:
        """Brings an assistant to the front."""
        self.docks["Assistants"].show()
        self.assistants.bring_to_front(name)
        return self.panels.by_name[name]

    def take(self, found: Sequence[Incoming]) -> None:
        """Opens the first file, and adds the rest as layers."""
        first, *rest = found
        if isinstance(first, Path):
            self.file_controller.open(first, (lambda: self.controller.place(rest)) if rest else None)
        else:
            self.controller.place(found)

    def paste(self) -> None:
        if found := incoming(QApplication.clipboard().mimeData()):
            self.add_pictures(found)
        else:
            self.controller.warn("There is no picture on the clipboard.")

    def new_drawing(self) -> None:
        from studio.ui.dialogs.sizes import SizeDialog

        dialog = SizeDialog(self, "new", self.controller.document)
        if dialog.exec():
            document = Document.blank(*dialog.fields.size, dialog.resolution)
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

        if not self.training:
            self.training = TrainWindow(self)
            self.training.ended.connect(self.controller.say)
        self.training.show()
        self.training.raise_()

    def set_theme(self, name: str) -> None:
        self.controller.settings.set("theme", name)
        apply_theme(name)

    def focus_next_panel(self) -> None:
        stops = {
            self.canvas: self.canvas,
            self.options: self.options,
            self.color: self.color.swatches,
            self.layers: self.layers.list,
            self.panels: self.panels.tabs.buttons[self.front_name],
        }
        areas, focus = [area for area, stop in stops.items() if stop.isVisible()], QApplication.focusWidget()
        here = next(
            (i for i, area in enumerate(areas) if focus and (area is focus or area.isAncestorOf(focus))), -1
        )
        stops[areas[(here + 1) % len(areas)]].setFocus(Qt.FocusReason.TabFocusReason)

    def reopen_result(self) -> None:
        document = self.controller.document
        if not (applied := applied_at(document, document.active.id)) or applied.assistant not in ASSISTANTS:
            raise InkdeskError(f"“{document.active.name}” is not an assistant's result.")
        self.panel(applied.assistant).assistant.reopen(applied)

    def add_pictures(self, found: Sequence[Incoming], centre: Point | None = None) -> None:
        """As layers or, one alone while an assistant's photo is on the canvas, in place of that."""
        if self.canvas.staged and len(found) == 1 and (assistant := self.assistants.front):
            assistant.take(found[0])
        else:
            self.controller.place(found, centre)

    def _show_title(self) -> None:
        name = self.file_controller.path.name if self.file_controller.path else self.file_controller.name
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – Inkdesk")
        self.setWindowModified(self.file_controller.modified)

    def _deliver(self, target: str, picture: Picture | Source) -> None:
        if target in ASSISTANTS or isinstance(picture, Source):
            self.panel(target).assistant.take(picture)
        elif target == "layer":
            self.controller.place([picture])
        elif target == "under":
            self.controller.place_under(picture)
        elif target == "background":
            self.controller.place_behind(picture)
        elif target == "reference":
            self.reference.take(picture)
            self.docks["Reference"].show()
        elif target == "clipboard":
            copy_to_clipboard(picture)
            self.controller.say("Copied to the clipboard")
        elif target == "file":
            self.exports.picture(picture)
