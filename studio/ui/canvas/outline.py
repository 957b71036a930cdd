"""The dashed line around the selection."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPen, QPolygonF

from studio.document import Selection

SIMPLIFY_PIXELS = 0.7  # how far the outline may stray from the mask's border


def draw_dashed(painter: QPainter, path: QPainterPath) -> None:
    """A hairline that shows on any colour."""
    painter.strokePath(path, QPen(Qt.GlobalColor.white, 0))
    painter.strokePath(path, QPen(Qt.GlobalColor.black, 0, Qt.PenStyle.DashLine))


class SelectionOutline:
    def __init__(self) -> None:
        self._selection: Selection | None = None
        self._path = QPainterPath()

    def set_selection(self, selection: Selection | None) -> None:
        if selection is self._selection:
            return
        self._selection, self._path = selection, QPainterPath()
        if selection is None:
            return
        if selection.is_rectangle:
            self._path.addRect(QRectF(*selection.rect))
            return
        import cv2

        inside = (selection.mask > 127).view(np.uint8)
        for contour in cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
            points = cv2.approxPolyDP(contour, SIMPLIFY_PIXELS, True)[:, 0] + np.add(selection.rect[:2], 0.5)
            self._path.addPolygon(QPolygonF([QPointF(x, y) for x, y in points.tolist()]))
            self._path.closeSubpath()

    def paint(self, painter: QPainter) -> None:
        if self._selection:
            draw_dashed(painter, self._path)
