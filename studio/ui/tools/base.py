"""What a tool is, and two ready-made ones for the assistants."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QCursor, QKeyEvent, QPainter, QPainterPath, QPen, QPixmap

from studio.document import Rect

if TYPE_CHECKING:
    from studio.ui.canvas.widget import Canvas

CLICK_SLOP = 4  # widget pixels that a click may wander


class Pointer(NamedTuple):
    x: float  # pixels of the drawing, or of the picture on stage
    y: float
    pressure: float = 1.0
    tilt_x: float = 0.0
    tilt_y: float = 0.0
    time: float = 0.0
    modifiers: Qt.KeyboardModifier = Qt.KeyboardModifier.NoModifier
    secondary: bool = False  # the right button
    eraser: bool = False  # the pen's other end
    pen: bool = False
    screen: QPointF = QPointF()  # in the widget

    @property
    def point(self) -> QPointF:
        return QPointF(self.x, self.y)

    @property
    def shift(self) -> bool:
        return Qt.KeyboardModifier.ShiftModifier in self.modifiers

    @property
    def alt(self) -> bool:
        return Qt.KeyboardModifier.AltModifier in self.modifiers


@cache
def dot_cursor() -> QCursor:
    """A point that hides nothing; the canvas draws the brush's outline around it."""
    pixmap = QPixmap(16, 16)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(Qt.GlobalColor.white, 1))
        painter.setBrush(Qt.GlobalColor.black)
        painter.drawEllipse(QPointF(8, 8), 2, 2)
    return QCursor(pixmap, 8, 8)


def draw_dashed(painter: QPainter, path: QPainterPath) -> None:
    """A hairline that shows on any colour."""
    painter.strokePath(path, QPen(Qt.GlobalColor.white, 0))
    painter.strokePath(path, QPen(Qt.GlobalColor.black, 0, Qt.PenStyle.DashLine))


class Tool:
    """Override what you need. Call `self.canvas.update()` when `paint` has something new to draw."""

    canvas: Canvas  # set before any call
    hint = ""  # for the status bar
    diameter = 0.0  # of the outline that follows the pointer, in canvas pixels
    edits = True  # the drawing, and so is of no use on an assistant's stage
    uses_color = False  # Ctrl then picks one
    uses_secondary = False  # otherwise the right button pans
    shape = Qt.CursorShape.CrossCursor

    @property
    def cursor(self) -> QCursor:
        return dot_cursor() if self.diameter else QCursor(self.shape)

    def press(self, pointer: Pointer) -> None: ...

    def move(self, pointer: Pointer) -> None: ...

    def release(self, pointer: Pointer) -> None: ...

    def hover(self, pointer: Pointer) -> None: ...

    def cancel(self) -> None:
        """Called in place of `release`: leave no trace."""

    def leave(self) -> None:
        """Another tool was chosen."""

    def resize(self, factor: float) -> None:
        """The `[` and `]` keys."""

    def key(self, event: QKeyEvent) -> bool:
        """Whether the tool used the key."""
        return False

    def paint(self, painter: QPainter) -> None:
        """Draws over the picture, in its pixels."""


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
        self.diameter = min(max(self.diameter * factor, 1), 1000)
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
