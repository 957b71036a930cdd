"""The canvas widget: the display, the current tool, and the input that drives it."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from studio.ui.canvas.display import CanvasDisplay
from studio.ui.canvas.input import InputRouter
from studio.ui.canvas.tool import Tool
from studio.ui.controllers.document import DocumentController


class Canvas(CanvasDisplay):
    tool_changed = Signal()

    def __init__(self, controller: DocumentController, parent: QWidget | None = None) -> None:
        super().__init__(controller, parent)
        self.own_tool = Tool()  # chosen in the toolbar
        self.panel_tool: Tool | None = None  # chosen in an assistant's panel; it goes first
        self.input = InputRouter(self, lambda: self.tool)
        self.setAttribute(Qt.WidgetAttribute.WA_AcceptTouchEvents)
        self.setMouseTracking(True)
        self.setTabletTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.preview_changed.connect(self.input.show_cursor)
        controller.interrupted.connect(self.input.finish)

    @property
    def tool(self) -> Tool | None:
        """The window's own tools never act on a drawing that is out of sight."""
        if self.panel_tool and self.preview.enabled:
            return self.panel_tool
        return None if self.staged and self.own_tool.edits else self.own_tool

    def set_tool(self, tool: Tool) -> None:
        self.input.finish()
        self.own_tool.leave()
        self.own_tool, tool.canvas = tool, self
        self.set_panel_tool(None)

    def set_panel_tool(self, tool: Tool | None) -> None:
        self.input.finish()
        self.panel_tool = tool
        if tool:
            tool.canvas = self
        self.input.show_cursor()
        self.update()
        self.tool_changed.emit()

    def _paint_tool(self, painter: QPainter) -> None:
        if self.tool:
            self.tool.paint(painter)
