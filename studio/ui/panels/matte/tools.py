"""The buttons that correct a cut-out, and the canvas tools behind them."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QVBoxLayout, QWidget

from studio.assistants.matte import trimap_edits
from studio.assistants.matte.trimap import BACKGROUND, FOREGROUND, UNKNOWN
from studio.ui.canvas.tool import Pointer, Tool
from studio.ui.controllers.jobs import JobQueue
from studio.ui.panels.brush_size import LESS_TRAIL, MORE_TRAIL, BrushSize
from studio.ui.tools.mark_and_box import BoxTool
from studio.ui.tools.objects import ObjectTool, OutlineJob
from studio.ui.widgets import basics
from studio.ui.widgets.basics import Segments, icon_button, row

PICKERS = [
    ("add", "Add object", "selection-search", "Click an object, or drag a box around it, to keep it"),
    ("remove", "Remove object", "selection-remove", "Click an object, or drag a box around it, to drop it"),
]
BRUSHES = [
    ("keep", "Keep", "plus-circle-outline", "Paint foreground"),
    ("drop", "Drop", "minus-circle-outline", "Paint background"),
    ("unknown", "Edge", "blur", "Paint unknown over hair, fur and glass, to have them worked out"),
]
VALUES = {"keep": FOREGROUND, "drop": BACKGROUND, "unknown": UNKNOWN}
TRAILS = {"keep": MORE_TRAIL, "drop": LESS_TRAIL, "unknown": QColor(255, 210, 0, 110)}


class Corrections(QWidget):
    tool_chosen = Signal(Tool)
    painted = Signal(str, object)  # the undo step's name, and a function from the old trimap to the new
    pointed = Signal(object, bool)  # x, y or left, top, right, bottom; whether to add what is there

    def __init__(self, queue: JobQueue, outline: Callable[[Pointer, bool], OutlineJob | None]) -> None:
        """`outline(pointer, add)` gives the job, for `queue`, that finds what a click would take."""
        super().__init__()
        self._queue, self._outline = queue, outline
        self.pickers, self.brushes = Segments(PICKERS), Segments(BRUSHES)
        self.brush_size = BrushSize(1, 300, 30)
        self.fill = icon_button("format-color-fill", "Fill a region instead of brushing")
        self.fill.setCheckable(True)
        basics.fill(QVBoxLayout(self), self.pickers, self.brushes, row(self.brush_size, self.fill), spacing=4)
        self.pickers.chosen.connect(self.take_picker)
        self.brushes.chosen.connect(self.take_brush)
        self.fill.clicked.connect(lambda: self.take_brush(self.brushes.current or "keep"))

    @property
    def restores(self) -> bool:
        """Whether the tool in hand brings back what was removed."""
        return self.pickers.current == "add" or self.brushes.current == "keep"

    def release(self) -> None:
        self.pickers.set_current(None)
        self.brushes.set_current(None)

    def take_brush(self, kind: str) -> None:
        def value(pointer: Pointer) -> int:
            return (FOREGROUND if kind == "drop" else BACKGROUND) if pointer.opposite else VALUES[kind]

        def stroke(points: np.ndarray, pointer: Pointer) -> None:
            diameter = self.brush_size.value()
            self.painted.emit(
                "Paint trimap", lambda trimap: trimap_edits.stroked(trimap, points, diameter, value(pointer))
            )

        def fill(pointer: Pointer) -> None:
            self.painted.emit(
                "Fill trimap",
                lambda trimap: trimap_edits.filled(trimap, pointer.x, pointer.y, value(pointer)),
            )

        bucket = BoxTool(lambda _, pointer: fill(pointer), fill, uses_secondary=True)
        brush = self.brush_size.brush(stroke, TRAILS[kind])
        self._choose(bucket if self.fill.isChecked() else brush, self.brushes, kind)

    def take_picker(self, kind: str) -> None:
        def adds(pointer: Pointer) -> bool:
            return (kind == "add") != pointer.opposite

        tool = ObjectTool(
            self._queue,
            lambda pointer: self._outline(pointer, adds(pointer)),
            lambda place, pointer: self.pointed.emit(place, adds(pointer)),
            uses_secondary=True,
        )
        self._choose(tool, self.pickers, kind)

    def _choose(self, tool: Tool, buttons: Segments, kind: str) -> None:
        tool.hint = f"{buttons.buttons[kind].toolTip()}. The right button or Alt does the opposite."
        self.release()
        buttons.set_current(kind)
        self.tool_chosen.emit(tool)
