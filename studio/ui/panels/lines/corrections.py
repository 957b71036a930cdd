"""The Keep and Drop brushes."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtGui import QColor

from studio.assistants.lines import marks
from studio.document import Document
from studio.ui.panels.base import Panel
from studio.ui.tools.base import MarkTool, Pointer
from studio.ui.widgets.basics import Segments, icon_button, row

COLOURS = {"keep": QColor(40, 180, 90, 90), "drop": QColor(230, 60, 60, 90)}


class Corrections:
    def __init__(self, panel: Panel, rough: Callable[[], Document]) -> None:
        """`rough` gives the drawing with only the layers that are being cleaned."""
        self._panel, self._controller, self._rough = panel, panel.controller, rough
        self._size = 30.0
        self.brushes = Segments(
            [
                ("keep", "Keep", "plus-circle-outline", "Brush over faint lines that should be inked"),
                ("drop", "Drop", "minus-circle-outline", "Brush over ink that should go"),
            ]
        )
        self.widget = row(self.brushes, icon_button("backspace-outline", "Remove all marks", self._clear))
        self.brushes.chosen.connect(self._take)
        panel.tool_dropped.connect(self.put_down)

    def put_down(self) -> None:
        self.brushes.set_current(None)
        self._panel.use_tool(None)

    def _take(self, kind: str) -> None:
        resized = partial(setattr, self, "_size")
        self._panel.use_tool(MarkTool(partial(self._mark, kind), COLOURS[kind], self._size, resized))

    def _mark(self, kind: str, points: np.ndarray, pointer: Pointer) -> None:
        meant = "keep" if (kind == "keep") != (pointer.secondary or pointer.eraser) else "drop"
        if layers := [layer.id for layer in self._rough().walk(visible_only=True) if layer.tiles]:
            document = self._controller.document
            on = document.active.id if document.active.id in layers else layers[-1]
            self._controller.commit(
                meant.capitalize(), marks.with_mark(document, on, points, self._size, meant)
            )

    def _clear(self) -> None:
        document = self._controller.document
        for layer in self._rough().walk():
            document = document.with_data(layer.id, "lines", None) if "lines" in layer.data else document
        self._controller.commit("Remove marks", document)
