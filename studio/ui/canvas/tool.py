"""The interface between the canvas and its tools."""

from functools import cache
from typing import NamedTuple

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QCursor, QKeyEvent, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QWidget

from studio.ui.canvas.display import CanvasDisplay

CLICK_SLOP = 4  # widget pixels that a click may wander


class Pointer(NamedTuple):
    x: float  # pixels of the drawing, or of the assistant's photo that is shown instead
    y: float
    pressure: float = 1.0
    tilt_x: float = 0.0
    tilt_y: float = 0.0
    time: float = 0.0  # seconds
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
    def opposite(self) -> bool:
        """Whether a correcting tool is to do the opposite of its usual job."""
        return self.secondary or self.eraser or self.alt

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


class Tool:
    """Override what you need. Call `self.canvas.update()` when `paint` has something new to draw."""

    canvas: CanvasDisplay  # set before any call
    hint = ""  # for the status bar
    diameter = 0.0  # of the outline that follows the pointer, in canvas pixels
    edits = True  # changes the drawing, so it is off while an assistant's photo is shown instead
    uses_color = False  # if so, holding Ctrl picks a colour
    uses_secondary = False  # otherwise the right button pans
    shape = Qt.CursorShape.CrossCursor

    @property
    def cursor(self) -> QCursor:
        return dot_cursor() if self.diameter else QCursor(self.shape)

    def make_options(self) -> QWidget | None:
        """A new page for the options bar, each time the tool is chosen. The values stay in the tool."""
        return None

    def press(self, pointer: Pointer) -> None: ...

    def move(self, pointer: Pointer) -> None: ...

    def release(self, pointer: Pointer) -> None: ...

    def hover(self, pointer: Pointer) -> None: ...

    def unhover(self) -> None:
        """The pointer left the canvas."""

    def cancel(self) -> None:
        """Called in place of `release`: leave no trace."""

    def leave(self) -> None:
        """Another tool was chosen."""

    def resize(self, factor: float) -> None:
        """The `[` and `]` keys."""

    def takes_key(self, event: QKeyEvent) -> bool:
        """Whether a key should come to `key` even though a menu has it as a shortcut."""
        return False

    def key(self, event: QKeyEvent) -> bool:
        """Whether the tool used the key."""
        return False

    def paint(self, painter: QPainter) -> None:
        """Draws over the picture, in its pixels."""
