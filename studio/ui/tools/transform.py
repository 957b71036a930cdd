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
_HANDLE_RADIUS = 10  # widget pixels
_PREVIEW_SIDE = 1600  # pixels of the image that follows the pointer
_SNAP_DEGREES = 15
_LARGE_NUDGE = 10  # canvas pixels
_MIN_SCALE = 0.01
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
Shape = Qt.CursorShape


@dataclass
class _TransformState:
    """The layer being transformed. Every drag starts again from `base`, so repeated ones add no blur."""

    base: Document
    box: Rect
    result: Document  # the drawing after the last drag
    matrix: QTransform = field(default_factory=QTransform)
    preview: tuple[Document, QImage] | None = None  # what stays, and what moves under the pointer

    def handle_position(self, handle: tuple[int, int]) -> QPointF:
        box = QRectF(*self.box)
        return box.center() + QPointF(handle[0] * box.width(), handle[1] * box.height()) / 2


def _array(matrix: QTransform) -> np.ndarray:
    return np.array([[matrix.m11(), matrix.m21(), matrix.dx()], [matrix.m12(), matrix.m22(), matrix.dy()]])


def _about(point: QPointF, change: QTransform) -> QTransform:
    x, y = point.x(), point.y()
    return QTransform.fromTranslate(-x, -y) * change * QTransform.fromTranslate(x, y)


def _split_for_preview(state: _TransformState) -> tuple[Document, QImage]:
    rest, part = lifted(state.base)
    image = thumbnail(flatten_layers([replace(part, blend="normal")], state.box), _PREVIEW_SIDE)
    return rest, image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


class TransformTool(Tool):
    canvas: Canvas
    hint = (
        "Drag inside the box to move, a handle to scale, outside to rotate. Shift snaps, or frees a corner."
    )

    def __init__(self, canvas: Canvas) -> None:
        self.canvas = canvas
        self._controller = controller = canvas.controller
        self._queue = controller.jobs.queue()
        self._state: _TransformState | None = None
        self._drag: tuple[Pointer, QTransform] | None = None
        self._zone: tuple[int, int] | None = (0, 0)  # a handle, the inside, or None for outside
        self._previewing = False
        controller.changed.connect(self._on_change)
        controller.edits.busy_changed.connect(self._end_preview)
        controller.edits.failed.connect(self.leave)
        controller.interrupted.connect(self.leave)

    @cached_property
    def _rotate_cursor(self) -> QCursor:
        return QCursor(icon("rotate-right", "accent").pixmap(22, 22))

    @property
    def cursor(self) -> QCursor:
        if self._zone is None:
            return self._rotate_cursor
        if self._zone == (0, 0) or not self._state:
            return QCursor(Shape.SizeAllCursor)
        to_screen = self._state.matrix * self.canvas.view.to_widget
        angle = to_screen.map(QLineF(0, 0, *self._zone)).angle()
        shapes = Shape.SizeHorCursor, Shape.SizeBDiagCursor, Shape.SizeVerCursor, Shape.SizeFDiagCursor
        return QCursor(shapes[round(angle / 45) % 4])

    def hover(self, pointer: Pointer) -> None:
        if not (state := self._current_state()):
            return
        to_screen = state.matrix * self.canvas.view.to_widget
        distance, handle = min(
            (QLineF(to_screen.map(state.handle_position(h)), pointer.screen).length(), h) for h in _HANDLES
        )
        inside = QRectF(*state.box).contains(state.matrix.inverted()[0].map(pointer.point))
        self._zone = handle if distance < _HANDLE_RADIUS else (0, 0) if inside else None

    def press(self, pointer: Pointer) -> None:
        if state := self._state_or_warn():
            self.hover(pointer)
            self._drag = pointer, state.matrix
            if not state.preview:
                self._queue.submit(
                    lambda _: _split_for_preview(state), lambda made: self._on_preview_ready(state, made)
                )

    def move(self, pointer: Pointer) -> None:
        if not (self._state and self._drag):
            return
        state, (start, before) = self._state, self._drag
        if self._zone is None:
            centre = before.map(state.handle_position((0, 0)))
            angle = QLineF(centre, pointer.point).angleTo(QLineF(centre, start.point))
            angle = round(angle / _SNAP_DEGREES) * _SNAP_DEGREES if pointer.shift else angle
            state.matrix = before * _about(centre, QTransform().rotate(angle))
        elif self._zone == (0, 0):
            dx, dy = round(pointer.x - start.x), round(pointer.y - start.y)
            if pointer.shift:
                dx, dy = (dx, 0) if abs(dx) > abs(dy) else (0, dy)
            state.matrix = before * QTransform.fromTranslate(dx, dy)
        else:
            state.matrix = self._scaling(state, self._zone, start, pointer, before.inverted()[0]) * before
        self._show_preview()
        self.canvas.update()

    def release(self, pointer: Pointer) -> None:
        if self._state and self._drag:
            before, self._drag = self._drag[1], None
            self._apply(self._state, before)
        self._end_preview()

    def cancel(self) -> None:
        if self._state and self._drag:
            self._state.matrix, self._drag = self._drag[1], None
        self._end_preview()

    def leave(self) -> None:
        self._state = self._drag = None
        self._end_preview()

    def key(self, event: QKeyEvent) -> bool:
        step = _ARROWS.get(event.key())  # type: ignore[call-overload]
        if step and not self._drag and (state := self._state_or_warn()):
            distance = _LARGE_NUDGE if Qt.KeyboardModifier.ShiftModifier in event.modifiers() else 1
            before = state.matrix
            state.matrix = before * QTransform.fromTranslate(step[0] * distance, step[1] * distance)
            self._apply(state, before)
        return step is not None

    def paint(self, painter: QPainter) -> None:
        if not (state := self._current_state()):
            return
        view = painter.transform()
        to_screen = state.matrix * view
        if self._previewing and state.preview:
            painter.setTransform(to_screen)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(QRectF(*state.box), state.preview[1])
        painter.resetTransform()
        painter.setPen(QPen(COLORS["accent"], 1.5))
        painter.drawPolygon(to_screen.map(QPolygonF(QRectF(*state.box))))
        painter.setBrush(Qt.GlobalColor.white)
        for handle in _HANDLES:
            painter.drawEllipse(to_screen.map(state.handle_position(handle)), 4.5, 4.5)

    @staticmethod
    def _scaling(
        state: _TransformState, handle: tuple[int, int], start: Pointer, now: Pointer, inverse: QTransform
    ) -> QTransform:
        anchor = state.handle_position((-handle[0], -handle[1]))
        arm = state.handle_position(handle) - anchor
        pulled = arm + inverse.map(now.point) - inverse.map(start.point)
        x = pulled.x() / arm.x() if handle[0] else 1
        y = pulled.y() / arm.y() if handle[1] else 1
        if all(handle) and not now.shift:
            x = y = QPointF.dotProduct(pulled, arm) / QPointF.dotProduct(arm, arm)
        x, y = (factor if abs(factor) > _MIN_SCALE else _MIN_SCALE for factor in (x, y))
        return _about(anchor, QTransform.fromScale(x, y))

    def _current_state(self) -> _TransformState | None:
        document = self._controller.document
        if not self._state and (box := extent(document)):
            self._state = _TransformState(document, box, document)
        return self._state

    def _state_or_warn(self) -> _TransformState | None:
        try:
            layer = editable(self._controller.document)
        except InkdeskError as error:
            self._controller.warn(str(error))
            return None
        if not self._current_state():
            self._controller.warn(f"“{layer.name}” is empty: there is nothing to move.")
        return self._state

    def _on_preview_ready(self, state: _TransformState, preview: tuple[Document, QImage]) -> None:
        state.preview = preview
        if self._drag:
            self._show_preview()

    def _show_preview(self) -> None:
        if self._state and self._state.preview and not self._previewing:
            self._previewing = True
            self.canvas.set_draft(self._state.preview[0])
            self.canvas.update()

    def _apply(self, state: _TransformState, before: QTransform) -> None:
        if state.matrix == before:
            return
        total, step = _array(state.matrix), _array(before.inverted()[0] * state.matrix)

        def work(document: Document) -> Document:
            if document is state.result:
                state.result = transformed(state.base, total)
                return state.result
            return transformed(document, step)

        self._controller.edit("Transform", work)

    def _end_preview(self) -> None:
        """Back to the real drawing, once the pointer is up and the result is in it."""
        state = self._state
        if state and (self._drag or self._controller.edits.busy):
            return
        if self._previewing:
            self._previewing = False
            self.canvas.set_draft(None)
            self.canvas.update()

    def _on_change(self, change: Change) -> None:
        if self._state and change.new is not self._state.result:
            self.leave()
        if self.canvas.tool is self:
            self.canvas.update()
