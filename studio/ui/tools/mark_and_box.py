"""Two general tools that report a gesture to a callback: a marking brush and a box."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from studio.document import Rect
from studio.ui.canvas.outline import draw_dashed
from studio.ui.canvas.tool import CLICK_SLOP, Pointer, Tool

MAX_DIAMETER = 1000  # canvas pixels


class MarkTool(Tool):
    """A round brush that shows its trail, then calls `done(points, pointer)` with N x 2 points."""

    uses_secondary = True

    def __init__(
        self,
        done: Callable[[NDArray[np.float64], Pointer], object],
        color: QColor,
        diameter: float = 30.0,
        resized: Callable[[float], object] | None = None,
    ) -> None:
        self._done, self._resized = done, resized
        self.color = color
        self.diameter = diameter
        self._points: list[tuple[float, float]] = []
        self._path = QPainterPath()

    def press(self, pointer: Pointer) -> None:
        self._path = QPainterPath(pointer.point + QPointF(0.01, 0))  # a click leaves a dot too
        self.move(pointer)

    def move(self, pointer: Pointer) -> None:
        self._points.append((pointer.x, pointer.y))
        self._path.lineTo(pointer.point)
        last = Rect.around_points(np.array(self._points[-2:]))
        self.canvas.update_rect(last.grown(int(self.diameter / 2) + 2))

    def release(self, pointer: Pointer) -> None:
        points = np.array(self._points)
        self.cancel()
        self._done(points, pointer)

    def cancel(self) -> None:
        self._points, self._path = [], QPainterPath()
        self.canvas.update()

    def resize(self, factor: float) -> None:
        self.diameter = min(max(self.diameter * factor, 1), MAX_DIAMETER)
        if self._resized:
            self._resized(self.diameter)

    def paint(self, painter: QPainter) -> None:
        pen = QPen(self.color, self.diameter)
        pen.setCapStyle(Qt.PenCapStyle.RoundCap)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        painter.strokePath(self._path, pen)


class BoxTool(Tool):
    """A drag calls `boxed(rect, pointer)` with its part inside the picture; a click, `clicked(pointer)`."""

    def __init__(
        self,
        boxed: Callable[[Rect, Pointer], object],
        clicked: Callable[[Pointer], object] | None = None,
        uses_secondary: bool = False,
    ) -> None:
        self._boxed, self._clicked = boxed, clicked
        self.uses_secondary = uses_secondary
        self._start = Pointer(0, 0)
        self._box: Rect | None = None

    def press(self, pointer: Pointer) -> None:
        self._start = pointer

    def move(self, pointer: Pointer) -> None:
        if self._box is not None or QLineF(self._start.screen, pointer.screen).length() > CLICK_SLOP:
            corners = np.rint([self._start[:2], pointer[:2]])
            self._box = Rect.around_points(corners) & self.canvas.shown.rect
            self.canvas.update()

    def release(self, pointer: Pointer) -> None:
        self.move(pointer)
        box = self._box
        self.cancel()
        if box:
            self._boxed(box, pointer)
        elif box is None and self._clicked:
            self._clicked(self._start)

    def cancel(self) -> None:
        self._box = None
        self.canvas.update()

    def paint(self, painter: QPainter) -> None:
        if self._box:
            path = QPainterPath()
            path.addRect(QRectF(*self._box))
            draw_dashed(painter, path)
