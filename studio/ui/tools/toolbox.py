"""The table of the toolbar's tools, and which of them is current."""

from typing import NamedTuple

from PySide6.QtCore import QObject

from studio.ui.canvas.navigation import PanTool, PickTool
from studio.ui.canvas.tool import Tool
from studio.ui.canvas.widget import Canvas
from studio.ui.tools.brush import BrushTool
from studio.ui.tools.brush_settings import BrushSettings
from studio.ui.tools.fill import FillTool, WandTool, forget_areas
from studio.ui.tools.lines.tool import LineTool
from studio.ui.tools.objects import SelectObjectTool
from studio.ui.tools.select import CropTool, LassoTool, RectangleTool
from studio.ui.tools.transform import TransformTool


class ToolEntry(NamedTuple):
    name: str  # also its action's
    title: str
    keys: str  # separated by spaces
    icon: str
    tool: Tool


class Toolbox(QObject):
    def __init__(self, canvas: Canvas, brush_settings: BrushSettings) -> None:
        super().__init__(canvas)
        self._canvas, self.brush_settings = canvas, brush_settings
        pencil, ink, eraser = (BrushTool(brush_settings, kind) for kind in ("pencil", "ink", "eraser"))
        controller = canvas.controller
        self.object_tool = SelectObjectTool(canvas)
        self.line_tool = LineTool(canvas, brush_settings)
        self.sections = [  # of the Tools menu and the toolbar
            [
                ToolEntry("pencil", "&Pencil", "B", "pencil", pencil),
                ToolEntry("ink", "&Ink", "I", "fountain-pen-tip", ink),
                ToolEntry("eraser", "&Eraser", "E", "eraser", eraser),
                ToolEntry("fill", "&Fill", "F", "format-color-fill", FillTool(brush_settings)),
                ToolEntry("pick", "Pick a C&olour", "P", "eyedropper", PickTool()),
            ],
            [ToolEntry("correct", "Correct Li&nes", "N", "vector-polyline-edit", self.line_tool)],
            [
                ToolEntry(
                    "rectangle", "Select a &Rectangle", "R Ctrl+R", "selection", RectangleTool(controller)
                ),
                ToolEntry("lasso", "&Lasso", "L", "lasso", LassoTool()),
                ToolEntry("wand", "Magic &Wand", "Q", "magic-staff", WandTool()),
                ToolEntry("object", "Select an Ob&ject", "W", "selection-search", self.object_tool),
                ToolEntry(
                    "transform", "&Move, Scale and Rotate", "T Ctrl+T", "cursor-move", TransformTool(canvas)
                ),
                ToolEntry("crop", "&Crop", "C", "crop", CropTool(controller)),
            ],
            [ToolEntry("pan", "P&an", "H", "hand-back-right-outline", PanTool())],
        ]
        self.tools = {entry.name: entry.tool for section in self.sections for entry in section}
        self.current = self._previous = "pencil"
        controller.opened.connect(forget_areas)
        canvas.picked.connect(brush_settings.set_color)
        brush_settings.changed.connect(canvas.input.show_cursor)
        brush_settings.preset_chosen.connect(self.choose)
        self.line_tool.modes.chosen.connect(lambda: self.choose("correct"))
        self.choose("pencil")

    def choose(self, key: str) -> None:
        if key != self.current:
            self._previous, self.current = self.current, key
        if self._canvas.staged and self.tools[key].edits:
            self._canvas.preview.set_enabled(False)
        self._canvas.set_tool(self.tools[key])

    def toggle_eraser(self) -> None:
        erasing = self._canvas.tool is self.tools["eraser"]
        self.choose(self._previous if erasing else "eraser")

    def resize(self, factor: float) -> None:
        if tool := self._canvas.tool:
            tool.resize(factor)
            self._canvas.input.show_cursor()
