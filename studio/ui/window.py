"""The main window: puts the canvas, the panels and the menus together."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QPoint, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QToolBar, QWidget

from studio.document import Document
from studio.document.arrange import is_blank
from studio.ui.actions import Actions
from studio.ui.assistants import Assistants
from studio.ui.canvas.widget import Canvas
from studio.ui.desk import Desk
from studio.ui.dialogs import DRAWING_SUFFIXES
from studio.ui.docks.color import ColorDock
from studio.ui.docks.frame import Dock
from studio.ui.docks.layers import LayersDock
from studio.ui.docks.options import ToolOptions
from studio.ui.docks.reference import ReferenceDock
from studio.ui.docks.status import StatusBar
from studio.ui.easel import Easel
from studio.ui.editing import copy_to_clipboard, leave_clipboard
from studio.ui.filing import Filing
from studio.ui.menus import build_menus
from studio.ui.panel import Panel
from studio.ui.picture import Picture, Source, load, offers_picture, sources
from studio.ui.recovery import Recovery
from studio.ui.theme import apply_theme
from studio.ui.tools.box import Toolbox
from studio.ui.tools.kit import Kit

if TYPE_CHECKING:
    from studio.ui.training.window import TrainWindow

Area = Qt.DockWidgetArea


class Window(QMainWindow):
    closed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.desk = desk = Desk(self)
        apply_theme(desk.settings.get("theme", "dark"))
        self.kit = Kit(desk.settings, self)
        self.canvas = Canvas(desk)
        self.toolbox = Toolbox(self.canvas, self.kit)
        self.filing = Filing(self, desk)
        self.recovery = Recovery(self, desk, self.filing)
        self.commands = Actions(self, desk)
        self.easel = Easel(self.canvas)
        self.options = ToolOptions(self.toolbox, self.kit, self.canvas)
        self.color = ColorDock(self.kit, desk.settings)
        self.layers = LayersDock(desk)
        self.assistants = Assistants(desk, self.canvas)
        self.reference = ReferenceDock(desk)
        self.status = StatusBar(self.canvas)
        contents = {
            "Colour": self.color,
            "Layers": self.layers,
            "Assistants": self.assistants,
            "Reference": self.reference,
        }
        self.docks = {title: Dock(title, content) for title, content in contents.items()}
        self._put_away: list[QWidget] = []
        self._training: TrainWindow | None = None
        self._may_close = self._closing = False
        self.setCentralWidget(self.easel)
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)
        build_menus(self)
        for lane in (desk.edits, self.filing.reading, desk.exporting):
            self.status.jobs.watch(lane)
        self.status.jobs.watch(self.filing.writing, stoppable=False)
        desk.sent.connect(self._deliver)
        self.filing.changed.connect(self._show_title)
        self.easel.sample_wanted.connect(self.open_sample)
        self.easel.file_wanted.connect(self.filing.choose_and_open)
        self.reference.view.picked.connect(self.kit.set_color)
        self._show_title()
        self._restore_layout()
        self.docks["Reference"].visibilityChanged.connect(self._place_reference)
        self.canvas.setFocus()

    def panel(self, key: str) -> Panel:
        """Brings an assistant to the front."""
        self.docks["Assistants"].show()
        return self.assistants.open(key)

    def take(self, found: Sequence[Source]) -> None:
        """Opens the first file, and adds the rest as layers."""
        first, *rest = found
        if isinstance(first, Path):
            self.filing.open(first, (lambda: self.desk.place("Add picture", rest)) if rest else None)
        else:
            self.desk.place("Add picture", found)

    def paste(self) -> None:
        if found := sources(QApplication.clipboard().mimeData()):
            self._add(found)
        else:
            self.desk.warn("There is no picture on the clipboard.")

    def new_drawing(self) -> None:
        from studio.ui.sizes import SizeDialog

        dialog = SizeDialog(self, "new", self.desk.document)
        if dialog.exec():
            document = Document.blank(dialog.across.value(), dialog.down.value(), dialog.resolution)
            self.filing.when_safe(lambda: self.filing.start(document))
        dialog.deleteLater()

    def open_sample(self) -> None:
        def point_on() -> None:
            self.panel("lines")
            self.desk.say("Here is a rough. Now press Clean, in the Lines panel.")

        self.filing.open_sample(point_on)

    def show_preferences(self, keys_first: bool = False) -> None:
        from studio.ui.preferences import Preferences

        Preferences(self, self.kit, self.commands, keys_first).open()

    def show_training(self) -> None:
        from studio.ui.training.window import TrainWindow

        if not self._training:
            self._training = TrainWindow(self)
            self._training.ended.connect(self.desk.say)
        self._training.show()
        self._training.raise_()

    def set_theme(self, name: str) -> None:
        self.desk.settings.set("theme", name)
        apply_theme(name)

    def toggle_panels(self) -> None:
        if self._put_away:
            shown, self._put_away = self._put_away, []
            for widget in shown:
                widget.show()
        else:
            around = [
                *self.docks.values(),
                *self.findChildren(QToolBar, options=Qt.FindChildOption.FindDirectChildrenOnly),
                self.status,
            ]
            self._put_away = [widget for widget in around if widget.isVisible()]
            for widget in self._put_away:
                widget.hide()
        self.commands["panels"].setChecked(bool(self._put_away))

    def focus_next_panel(self) -> None:
        stops = {
            self.canvas: self.canvas,
            self.options: self.options.presets,
            self.color: self.color.swatches,
            self.layers: self.layers.list,
            self.assistants: self.assistants.tabs.buttons[self.assistants.tabs.current or "lines"],
        }
        areas, focus = [area for area, stop in stops.items() if stop.isVisible()], QApplication.focusWidget()
        here = next(
            (i for i, area in enumerate(areas) if focus and (area is focus or area.isAncestorOf(focus))), -1
        )
        stops[areas[(here + 1) % len(areas)]].setFocus(Qt.FocusReason.TabFocusReason)

    def reset_layout(self) -> None:
        if self._put_away:
            self.toggle_panels()
        self.desk.settings.set("reference_placed", False)
        self._lay_out()

    def _lay_out(self) -> None:
        for title, dock in self.docks.items():
            dock.setFloating(False)
            on_left = title in ("Colour", "Layers")
            self.addDockWidget(Area.LeftDockWidgetArea if on_left else Area.RightDockWidgetArea, dock)
            dock.setVisible(title != "Reference")
        self.docks["Reference"].setFloating(True)
        color, layers, assistants, _ = self.docks.values()
        self.resizeDocks([color, layers], [235, 420], Qt.Orientation.Vertical)
        self.resizeDocks([layers, assistants], [228, 320], Qt.Orientation.Horizontal)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if offers_picture(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        if not (found := sources(event.mimeData())):
            return
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        is_drawing = isinstance(found[0], Path) and found[0].suffix.lower() in DRAWING_SUFFIXES
        untouched = is_blank(self.desk.document) and not self.filing.modified and event.source() is None
        if is_drawing or (untouched and not self.canvas.staged):
            self.take(found)
        elif event.source():
            self.desk.place("Add picture", found)
        else:
            self._add(found)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close:
            event.ignore()
            self._closing = True
            self.desk.exporting.when_idle(lambda: self.filing.when_safe(self._allow_close))
            self._closing = False
        if not self._may_close or self.desk.jobs.closed:
            event.setAccepted(self._may_close)
            return
        event.accept()
        if self._put_away:
            self.toggle_panels()
        settings = self.desk.settings
        for key, state in (("geometry", self.saveGeometry()), ("layout", self.saveState())):
            settings.set(key, bytes(state.data()).hex())
        settings.set("assistant", self.assistants.tabs.current or "lines")
        self.kit.remember()
        settings.flush()
        if self._training:
            self._training.shut_down()
        self.desk.jobs.close()
        self.recovery.close()
        leave_clipboard()
        self.closed.emit()

    def _allow_close(self) -> None:
        self._may_close = True
        if not self._closing:  # after a save, which ends later than the close event that asked for it
            self.close()

    def _restore_layout(self) -> None:
        geometry, layout = (
            QByteArray.fromHex(self.desk.settings.get(key, "").encode()) for key in ("geometry", "layout")
        )
        if not self.restoreGeometry(geometry):
            room = self.screen().availableGeometry()
            self.resize(min(room.width(), 1600), min(room.height() - 32, 1000))
        self._lay_out()
        self.restoreState(layout)

    def _place_reference(self, visible: bool) -> None:
        """In the canvas's corner the first time, and after that wherever the user leaves it."""
        dock, settings = self.docks["Reference"], self.desk.settings
        if visible and dock.isFloating() and not settings.get("reference_placed", False):
            settings.set("reference_placed", True)
            dock.resize(dock.sizeHint())
            dock.move(
                self.canvas.mapToGlobal(
                    self.canvas.rect().bottomRight() - dock.rect().bottomRight() - QPoint(12, 12)
                )
            )

    def _show_title(self) -> None:
        name = self.filing.path.name if self.filing.path else self.filing.name
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – Inkdesk")
        self.setWindowModified(self.filing.modified)

    def _add(self, found: Sequence[Source]) -> None:
        """As layers or, while an assistant's photo is on the canvas, in place of that."""
        if self.canvas.staged and (panel := self.assistants.front):
            self.filing.reading.submit(lambda _: load(found[0]), panel.receive, "Reading the picture")
        else:
            self.desk.place("Add picture", found)

    def _deliver(self, target: str, picture: Picture) -> None:
        if target in ("layer", "under"):
            self.desk.place("Add picture", [picture], below=target == "under")
        elif target == "reference":
            self.reference.take(picture)
            self.docks["Reference"].show()
        elif target == "clipboard":
            copy_to_clipboard(picture)
            self.desk.say("Copied to the clipboard")
        elif target == "file":
            self.filing.save_picture(picture)
        else:
            self.panel(target).receive(picture)
