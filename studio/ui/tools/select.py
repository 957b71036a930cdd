"""Rectangle and lasso selection, and the crop tool."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QLineF
from PySide6.QtGui import QPainter, QPainterPath

from studio.document import Rect, Selection
from studio.document.transform import reframed
from studio.ui.canvas.outline import draw_dashed
from studio.ui.canvas.tool import CLICK_SLOP, Pointer, Tool
from studio.ui.controllers.document import DocumentController
from studio.ui.tools.mark_and_box import BoxTool

_HINT = "Shift adds to the selection, Alt takes away from it, and a click drops it."


def combined(old: Selection | None, area: Selection | None, pointer: Pointer | None) -> Selection | None:
    """`area` taken from `old` with Alt, added to it with Shift, and else in its place."""
    if pointer and pointer.alt:
        return old.minus(area) if old and area else old
    if pointer and pointer.shift:
        return old.plus(area) if old and area else old or area
    return area


def select(controller: DocumentController, area: Selection | None, pointer: Pointer | None = None) -> None:
    old = controller.document.selection
    if (area := combined(old, area, pointer)) is not old:
        controller.commit("Select" if area else "Deselect", replace(controller.document, selection=area))


class RectangleTool(BoxTool):
    hint = f"Drag a rectangle. {_HINT}"

    def __init__(self, controller: DocumentController) -> None:
        super().__init__(
            lambda rect, pointer: select(controller, Selection.of_rect(rect), pointer),
            lambda pointer: select(controller, None, pointer),
        )


class CropTool(BoxTool):
    hint = "Drag over the part to keep. What lies outside comes back if the canvas grows again."

    def __init__(self, controller: DocumentController) -> None:
        super().__init__(lambda rect, _: controller.edit("Crop", lambda document: reframed(document, rect)))


class PathTool(Tool):
    """Shows the pen's path, and hands it to `finish` when the pen lifts."""

    def __init__(self) -> None:
        self._points: list[tuple[float, float]] = []
        self._path = QPainterPath()

    def press(self, pointer: Pointer) -> None:
        self._start, self._dragged = pointer, False
        self._points, self._path = [(pointer.x, pointer.y)], QPainterPath(pointer.point)

    def move(self, pointer: Pointer) -> None:
        self._dragged |= QLineF(self._start.screen, pointer.screen).length() > CLICK_SLOP
        self._points.append((pointer.x, pointer.y))
        self._path.lineTo(pointer.point)
        self.canvas.update_rect(Rect.around_points(np.array(self._points[-2:])))

    def release(self, pointer: Pointer) -> None:
        points = np.array(self._points if self._dragged else self._points[:1])
        self.cancel()
        self.finish(points, self._start)

    def finish(self, points: np.ndarray, start: Pointer) -> None:
        """With N x 2 points; a click has one."""

    def cancel(self) -> None:
        self._points, self._path = [], QPainterPath()
        self.canvas.update()

    def paint(self, painter: QPainter) -> None:
        draw_dashed(painter, self._path)


class LassoTool(PathTool):
    hint = f"Draw around an area. {_HINT}"

    def finish(self, points: np.ndarray, start: Pointer) -> None:
        controller = self.canvas.controller
        area = Selection.of_polygon(points, controller.document.rect) if len(points) > 1 else None
        select(controller, area, start)
