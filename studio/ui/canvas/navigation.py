"""Tools that change the view or read from it, and leave the drawing alone."""

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor

from studio.document import Rect, flatten
from studio.ui.canvas.tool import Pointer, Tool

DRAG_PER_DOUBLING = 160  # widget pixels that double the zoom
DIVIDER_MARGIN = 0.02  # fraction of the widget that stays on each side of the divider


class _DragTool(Tool):
    edits = False

    def press(self, pointer: Pointer) -> None:
        self.start = self.last = pointer.screen

    def move(self, pointer: Pointer) -> None:
        self.drag(pointer)
        self.last = pointer.screen

    def drag(self, pointer: Pointer) -> None: ...


class PanTool(_DragTool):
    shape = Qt.CursorShape.OpenHandCursor
    hint = "Drag to move the view. With any tool, hold Space to do the same."

    def drag(self, pointer: Pointer) -> None:
        self.canvas.view.pan(pointer.screen - self.last)


class ZoomTool(_DragTool):
    shape = Qt.CursorShape.SizeVerCursor

    def drag(self, pointer: Pointer) -> None:
        moved, view = pointer.screen - self.last, self.canvas.view
        view.set_zoom(view.zoom * 2 ** ((moved.x() - moved.y()) / DRAG_PER_DOUBLING), self.start)


class RotateTool(_DragTool):
    shape = Qt.CursorShape.SizeAllCursor

    def drag(self, pointer: Pointer) -> None:
        middle, view = QRectF(self.canvas.rect()).center(), self.canvas.view
        view.set_angle(view.angle + QLineF(middle, pointer.screen).angleTo(QLineF(middle, self.last)))


class DividerTool(Tool):
    shape = Qt.CursorShape.SplitHCursor

    def move(self, pointer: Pointer) -> None:
        position = pointer.screen.x() / self.canvas.width()
        self.canvas.preview.set_divider(min(max(position, DIVIDER_MARGIN), 1 - DIVIDER_MARGIN))


class PickTool(Tool):
    edits = False
    hint = "Click to take a colour. With a brush, hold Ctrl to do the same."

    def press(self, pointer: Pointer) -> None:
        shown = self.canvas.shown
        if spot := Rect(int(pointer.x // 1), int(pointer.y // 1), 1, 1) & shown.rect:
            red, green, blue, _ = flatten(shown, spot, on_white=True)[0, 0].tolist()
            self.canvas.picked.emit(QColor(red, green, blue))

    move = press
