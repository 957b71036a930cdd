"""The canvas tool that dabs, splits and removes marks, and shows where they lie."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from studio.assistants.flats import marks
from studio.ui.canvas.tool import Pointer
from studio.ui.controllers.assistant import AssistantController
from studio.ui.tools.mark_and_box import MarkTool

REMOVE = "remove"
STEPS = {marks.DAB: "Dab", marks.CLEAR: "Make clear", marks.SPLIT: "Split a region", REMOVE: "Remove dabs"}
WIDTHS = {marks.DAB: 7, marks.CLEAR: 7, marks.SPLIT: 2, REMOVE: 24}  # on screen
COLOURS = {
    marks.CLEAR: QColor(205, 205, 205),
    marks.SPLIT: QColor(255, 0, 150),
    REMOVE: QColor(255, 0, 0, 70),
}
RIMS = (Qt.GlobalColor.black, 4), (Qt.GlobalColor.white, 2)  # so that a dab shows on its own colour


class DabTool(MarkTool):
    """The right button, Alt and the pen's eraser remove marks, whatever its `kind`."""

    uses_color = True

    def __init__(self, assistant: AssistantController, colour: Callable[[], QColor]) -> None:
        super().__init__(self._finish, QColor(), diameter=0)
        self.kind = self._drawing = marks.DAB
        self._assistant, self._colour = assistant, colour

    def press(self, pointer: Pointer) -> None:
        self._drawing = REMOVE if pointer.opposite else self.kind
        self.color = COLOURS.get(self._drawing, self._colour())
        self.diameter = WIDTHS[self._drawing] / self.canvas.view.zoom
        super().press(pointer)

    def cancel(self) -> None:
        self.diameter = 0
        super().cancel()

    def resize(self, factor: float) -> None:
        """A mark has no width: its middle counts."""

    def paint(self, painter: QPainter) -> None:
        for mark in marks.marks_of(self._assistant.request):
            kind, points = mark.brush.kind, [QPointF(x, y) for x, y in mark.points.tolist()]
            path = QPolygonF([*points, points[-1] + QPointF(0.01, 0)])
            for colour, rim in (
                *RIMS[kind == marks.SPLIT :],
                (COLOURS.get(kind, QColor(*mark.brush.color)), 0),
            ):
                pen = QPen(QColor(colour), (WIDTHS.get(kind, 0) + rim) / self.canvas.view.zoom)
                pen.setCapStyle(Qt.PenCapStyle.RoundCap)
                pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
                painter.setPen(pen)
                painter.drawPolyline(path)
        super().paint(painter)

    def _finish(self, points: np.ndarray, _: Pointer) -> None:
        kind, colour = self._drawing, (self.color.red(), self.color.green(), self.color.blue())
        if kind == REMOVE:
            change = partial(marks.without_marks_near, points, WIDTHS[REMOVE] / 2 / self.canvas.view.zoom)
        else:
            change = partial(marks.with_mark, kind, colour, points)
        self._assistant.correct(STEPS[kind], change)
