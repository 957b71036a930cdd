"""The main window."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow

from studio.ui.assistants import Assistants
from studio.ui.canvas.widget import Canvas
from studio.ui.catalogue import ASSISTANTS
from studio.ui.desk import Desk
from studio.ui.panel import Panel
from studio.ui.picture import Picture
from studio.ui.theme import apply_theme
from studio.ui.tools.brush import BrushTool
from studio.ui.tools.kit import Kit


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.desk = Desk(self)
        apply_theme("dark")
        self.kit = Kit(self.desk.settings, self)
        self.canvas = Canvas(self.desk)
        self.canvas.set_tool(BrushTool(self.kit, "pencil"))
        self.setCentralWidget(self.canvas)
        self.assistants = Assistants(self.desk, self.canvas)
        dock = QDockWidget("Assistants")
        dock.setWidget(self.assistants)
        self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, dock)
        self.desk.sent.connect(self._deliver)
        self.resize(1366, 740)

    def panel(self, key: str) -> Panel:
        return self.assistants.open(key)

    def _deliver(self, target: str, picture: Picture) -> None:
        if target in (assistant.key for assistant in ASSISTANTS):
            self.panel(target).receive(picture)
        elif target in ("layer", "under"):
            self.desk.place("Add picture", [picture], below=target == "under")

    def closeEvent(self, event: QCloseEvent) -> None:
        self.desk.jobs.close()
