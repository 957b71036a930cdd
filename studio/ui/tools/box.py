"""The window's own tools, and which of them is in hand."""

from PySide6.QtCore import QObject, Signal

from studio.document.strokes import BRUSH_KINDS
from studio.ui.canvas.widget import Canvas
from studio.ui.tools.base import Tool
from studio.ui.tools.brush import BrushTool
from studio.ui.tools.brush_settings import BrushSettings
from studio.ui.tools.fill import FillTool
from studio.ui.tools.navigate import PanTool, PickTool
from studio.ui.tools.select import CropTool, LassoTool, RectangleTool
from studio.ui.tools.transform import TransformTool


class Toolbox(QObject):
    changed = Signal()

    def __init__(self, canvas: Canvas, brush_settings: BrushSettings) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self.fill = FillTool(brush_settings)
        self.tools: dict[str, Tool] = {
            **{kind: BrushTool(brush_settings, kind) for kind in BRUSH_KINDS},
            "fill": self.fill,
            "pick": PickTool(),
            "rectangle": RectangleTool(canvas.controller),
            "lasso": LassoTool(),
            "transform": TransformTool(canvas),
            "crop": CropTool(canvas.controller),
            "pan": PanTool(),
        }
        self.current = self._previous = "pencil"
        canvas.picked.connect(brush_settings.set_color)
        brush_settings.changed.connect(canvas.input.show_cursor)
        self.choose("pencil")

    def choose(self, key: str) -> None:
        if key != self.current:
            self._previous, self.current = self.current, key
        if self._canvas.staged and self.tools[key].edits:
            self._canvas.preview.set_enabled(False)
        self._canvas.set_tool(self.tools[key])
        self.changed.emit()

    def toggle_eraser(self) -> None:
        erasing = self._canvas.tool is self.tools["eraser"]
        self.choose(self._previous if erasing else "eraser")

    def resize(self, factor: float) -> None:
        if tool := self._canvas.tool:
            tool.resize(factor)
            self._canvas.input.show_cursor()
