"""Polylines drawn over the canvas in a bright colour, at one width on screen."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from studio.document import Rect

WIDTH = 3  # widget pixels
MOST_POINTS = 6000  # past this, points are skipped and the pen is a hairline, which Qt draws far faster


class Highlight:
    def __init__(self, paths: Sequence[np.ndarray] = ()) -> None:
        self.paths = paths
        self._step = step = sum(map(len, paths)) // MOST_POINTS + 1
        thinned = [np.vstack([path[::step, :2], path[-1:, :2] + 0.01]) for path in paths if len(path)]
        self._polylines = [QPolygonF([QPointF(x, y) for x, y in path.tolist()]) for path in thinned]
        self.rect = Rect.around_points(np.concatenate(thinned)).grown(1) if thinned else Rect()

    def paint(self, painter: QPainter, color: QColor) -> None:
        pen = QPen(color, WIDTH if self._step == 1 else 1, c=Qt.PenCapStyle.RoundCap)
        pen.setCosmetic(True)
        painter.setPen(pen)
        for polyline in self._polylines:
            painter.drawPolyline(polyline)
