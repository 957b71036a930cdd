"""Move, scale and rotate by dragging a box."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QCursor, QImage, QKeyEvent, QPainter, QPen, QPolygonF, QTransform

from studio.document import Document, Rect, flatten_layers
from studio.document.arrange import editable
from studio.document.transform import extent, lifted, transformed
from studio.errors import InkdeskError
from studio.ui.canvas.tool import Pointer, Tool
from studio.ui.canvas.widget import Canvas
from studio.ui.controllers.document import Change
from studio.ui.qimage import thumbnail
from studio.ui.widgets.theme import COLORS, icon

_HANDLES = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
_REACH = 10  # widget pixels around a handle
_FLOAT_SIDE = 1600
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
Shape = Qt.CursorShape


@dataclass
class _Grip:
    """One layer in hand. Every drag starts again from `base`, so repeated ones add no blur."""

    base: Document
    box: Rect
    result: Document  # the drawing after the last drag
    matrix: QTransform = field(default_factory=QTransform)
    floating: tuple[Document, QImage] | None = None  # what stays, and what moves under the pointer

    def at(self, handle: tuple[int, int]) -> QPointF:
        box = QRectF(*self.box)
        return box.center() + QPointF(handle[0] * box.width(), handle[1] * box.height()) / 2


def _array(matrix: QTransform) -> np.ndarray:
    return np.array([[matrix.m11(), matrix.m21(), matrix.dx()], [matrix.m12(), matrix.m22(), matrix.dy()]])


def _about(point: QPointF, change: QTransform) -> QTransform:
    x, y = point.x(), point.y()
    return QTransform.fromTranslate(-x, -y) * change * QTransform.fromTranslate(x, y)


def _float(grip: _Grip) -> tuple[Document, QImage]:
    rest, part = lifted(grip.base)
    image = thumbnail(flatten_layers([replace(part, blend="normal")], grip.box), _FLOAT_SIDE)
    return rest, image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


class TransformTool(Tool):
    hint = (
        "Drag inside the box to move, a handle to scale, outside to rotate. Shift snaps, or frees a corner."
    )

    def __init__(self, canvas: Canvas) -> None:
        self.canvas = canvas
        self._controller = controller = canvas.controller
        self._queue = controller.jobs.queue()
        self._grip: _Grip | None = None
        self._drag: tuple[Pointer, QTransform] | None = None
        self._zone: tuple[int, int] | None = (0, 0)  # a handle, the inside, or None for outside
        self._floats = False
        controller.changed.connect(self._on_change)
        controller.edits.busy_changed.connect(self._land)
        controller.edits.failed.connect(self.leave)
        controller.interrupted.connect(self.leave)

    @cached_property
    def _turn_cursor(self) -> QCursor:
        return QCursor(icon("rotate-right", "accent").pixmap(22, 22))

    @property
    def cursor(self) -> QCursor:
        if self._zone is None:
            return self._turn_cursor
        if self._zone == (0, 0) or not self._grip:
            return QCursor(Shape.SizeAllCursor)
        onto = self._grip.matrix * self.canvas.view.to_widget
        angle = onto.map(QLineF(0, 0, *self._zone)).angle()
        shapes = Shape.SizeHorCursor, Shape.SizeBDiagCursor, Shape.SizeVerCursor, Shape.SizeFDiagCursor
        return QCursor(shapes[round(angle / 45) % 4])

    def hover(self, pointer: Pointer) -> None:
        if not (grip := self._hold()):
            return
        onto = grip.matrix * self.canvas.view.to_widget
        distance, handle = min((QLineF(onto.map(grip.at(h)), pointer.screen).length(), h) for h in _HANDLES)
        inside = QRectF(*grip.box).contains(grip.matrix.inverted()[0].map(pointer.point))
        self._zone = handle if distance < _REACH else (0, 0) if inside else None

    def press(self, pointer: Pointer) -> None:
        if grip := self._hold_or_explain():
            self.hover(pointer)
            self._drag = pointer, grip.matrix
            if not grip.floating:
                self._queue.submit(lambda _: _float(grip), lambda made: self._floated(grip, made))

    def move(self, pointer: Pointer) -> None:
        if not (self._grip and self._drag):
            return
        grip, (start, before) = self._grip, self._drag
        if self._zone is None:
            centre = before.map(grip.at((0, 0)))
            angle = QLineF(centre, pointer.point).angleTo(QLineF(centre, start.point))
            angle = round(angle / 15) * 15 if pointer.shift else angle
            grip.matrix = before * _about(centre, QTransform().rotate(angle))
        elif self._zone == (0, 0):
            dx, dy = round(pointer.x - start.x), round(pointer.y - start.y)
            if pointer.shift:
                dx, dy = (dx, 0) if abs(dx) > abs(dy) else (0, dy)
            grip.matrix = before * QTransform.fromTranslate(dx, dy)
        else:
            grip.matrix = self._scaling(grip, self._zone, start, pointer, before.inverted()[0]) * before
        self._lift()
        self.canvas.update()

    def release(self, pointer: Pointer) -> None:
        if self._grip and self._drag:
            before, self._drag = self._drag[1], None
            self._apply(self._grip, before)
        self._land()

    def cancel(self) -> None:
        if self._grip and self._drag:
            self._grip.matrix, self._drag = self._drag[1], None
        self._land()

    def leave(self) -> None:
        self._grip = self._drag = None
        self._land()

    def key(self, event: QKeyEvent) -> bool:
        step = _ARROWS.get(event.key())  # type: ignore[call-overload]
        if step and not self._drag and (grip := self._hold_or_explain()):
            far = 10 if Qt.KeyboardModifier.ShiftModifier in event.modifiers() else 1
            before = grip.matrix
            grip.matrix = before * QTransform.fromTranslate(step[0] * far, step[1] * far)
            self._apply(grip, before)
        return step is not None

    def paint(self, painter: QPainter) -> None:
        if not (grip := self._hold()):
            return
        view = painter.transform()
        onto = grip.matrix * view
        if self._floats and grip.floating:
            painter.setTransform(onto)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(QRectF(*grip.box), grip.floating[1])
        painter.resetTransform()
        painter.setPen(QPen(COLORS["accent"], 1.5))
        painter.drawPolygon(onto.map(QPolygonF(QRectF(*grip.box))))
        painter.setBrush(Qt.GlobalColor.white)
        for handle in _HANDLES:
            painter.drawEllipse(onto.map(grip.at(handle)), 4.5, 4.5)

    @staticmethod
    def _scaling(
        grip: _Grip, handle: tuple[int, int], start: Pointer, now: Pointer, back: QTransform
    ) -> QTransform:
        anchor = grip.at((-handle[0], -handle[1]))
        arm = grip.at(handle) - anchor
        pulled = arm + back.map(now.point) - back.map(start.point)
        x = pulled.x() / arm.x() if handle[0] else 1
        y = pulled.y() / arm.y() if handle[1] else 1
        if all(handle) and not now.shift:
            x = y = QPointF.dotProduct(pulled, arm) / QPointF.dotProduct(arm, arm)
        x, y = (factor if abs(factor) > 0.01 else 0.01 for factor in (x, y))
        return _about(anchor, QTransform.fromScale(x, y))

    def _hold(self) -> _Grip | None:
        document = self._controller.document
        if not self._grip and (box := extent(document)):
            self._grip = _Grip(document, box, document)
        return self._grip

    def _hold_or_explain(self) -> _Grip | None:
        try:
            layer = editable(self._controller.document)
        except InkdeskError as error:
            self._controller.warn(str(error))
            return None
        if not self._hold():
            self._controller.warn(f"“{layer.name}” is empty: there is nothing to move.")
        return self._grip

    def _floated(self, grip: _Grip, floating: tuple[Document, QImage]) -> None:
        grip.floating = floating
        if self._drag:
            self._lift()

    def _lift(self) -> None:
        if self._grip and self._grip.floating and not self._floats:
            self._floats = True
            self.canvas.set_draft(self._grip.floating[0])
            self.canvas.update()

    def _apply(self, grip: _Grip, before: QTransform) -> None:
        if grip.matrix == before:
            return
        total, step = _array(grip.matrix), _array(before.inverted()[0] * grip.matrix)

        def work(document: Document) -> Document:
            if document is grip.result:
                grip.result = transformed(grip.base, total)
                return grip.result
            return transformed(document, step)

        self._controller.edit("Transform", work)

    def _land(self) -> None:
        """Back to the real drawing, once the pointer is up and the result is in it."""
        grip = self._grip
        if grip and (self._drag or self._controller.edits.busy):
            return
        if self._floats:
            self._floats = False
            self.canvas.set_draft(None)
            self.canvas.update()

    def _on_change(self, change: Change) -> None:
        if self._grip and change.new is not self._grip.result:
            self.leave()
        if self.canvas.tool is self:
            self.canvas.update()
