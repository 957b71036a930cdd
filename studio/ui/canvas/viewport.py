"""Pan, zoom, rotation and mirror."""

import math
from typing import NamedTuple

from PySide6.QtCore import QObject, QPointF, QRectF, Signal
from PySide6.QtGui import QTransform
from PySide6.QtWidgets import QWidget

from studio.document import Rect

ZOOMS = (1 / 50, 1 / 32, 1 / 16, 1 / 8, 1 / 6, 1 / 4, 1 / 3, 1 / 2, 2 / 3, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 32)


class Pose(NamedTuple):
    centre: QPointF
    zoom: float
    angle: float
    fitted: bool


class Viewport(QObject):
    """Maps canvas pixels to a widget. At a zoom of 1, each lies on exactly one pixel of the screen."""

    changed = Signal()

    def __init__(self, widget: QWidget, margin: int = 24) -> None:
        super().__init__(widget)
        self._widget = widget
        self._margin = margin
        self._content = Rect(0, 0, 1, 1)
        self._centre = QPointF()
        self._previous: tuple[Rect, Pose] | None = None
        self.zoom = 1.0
        self.angle = 0.0
        self.mirrored = False
        self.fitted = True  # follows the widget's size until the user moves the view
        self.to_widget = self.to_canvas = QTransform()

    @property
    def scale(self) -> float:
        """Widget units for each canvas pixel."""
        return self.zoom / self._widget.devicePixelRatioF()

    @property
    def pose(self) -> Pose:
        return Pose(self._centre, self.zoom, self.angle, self.fitted)

    @pose.setter
    def pose(self, pose: Pose) -> None:
        self._centre, self.zoom, self.angle, fitted = pose
        self._update(fitted)

    def set_content(self, rect: Rect) -> None:
        """Fits a new size; going back to the one before it brings that view back too."""
        if rect != self._content:
            previous, self._previous = self._previous, (self._content, self.pose)
            self._content = rect
            if previous and previous[0] == rect:
                self.pose = previous[1]._replace(angle=self.angle)
            else:
                self.fit()

    def reset(self) -> None:
        self.angle, self.mirrored, self._previous = 0.0, False, None
        self.fit()

    def resized(self) -> None:
        self._update(self.fitted)

    def fit(self) -> None:
        self._update(fit=True)

    def pan(self, delta: QPointF) -> None:
        self._centre = self._centre - self.to_canvas.map(delta) + self.to_canvas.map(QPointF())
        self._update()

    def set_zoom(self, zoom: float, around: QPointF | None = None) -> None:
        self.zoom = min(max(zoom, ZOOMS[0]), ZOOMS[-1])
        self._update_around(around)

    def step_zoom(self, closer: bool) -> None:
        if closer:
            self.set_zoom(next((zoom for zoom in ZOOMS if zoom > self.zoom * 1.01), ZOOMS[-1]))
        else:
            self.set_zoom(next((zoom for zoom in ZOOMS[::-1] if zoom < self.zoom * 0.99), ZOOMS[0]))

    def set_angle(self, degrees: float, around: QPointF | None = None) -> None:
        self.angle = math.remainder(degrees, 360)
        self._update_around(around)

    def set_mirrored(self, mirrored: bool) -> None:
        if mirrored != self.mirrored:
            self.mirrored, self.angle = mirrored, -self.angle
            self._update(self.fitted)

    def _rotated_and_scaled(self, scale: float) -> QTransform:
        return QTransform().rotate(self.angle).scale(-scale if self.mirrored else scale, scale)

    def _update_around(self, point: QPointF | None) -> None:
        if point is not None:
            from_middle = point - QRectF(self._widget.rect()).center()
            self._centre = self.to_canvas.map(point) - self._rotated_and_scaled(self.scale).inverted()[0].map(
                from_middle
            )
        self._update()

    def _update(self, fit: bool = False) -> None:
        self.fitted = fit
        ratio, area = self._widget.devicePixelRatioF(), QRectF(self._widget.rect())
        if fit:
            shape = self._rotated_and_scaled(1).mapRect(QRectF(*self._content))
            room = area.adjusted(self._margin, self._margin, -self._margin, -self._margin)
            zoom = ratio * min(room.width() / shape.width(), room.height() / shape.height())
            self.zoom = min(max(zoom, 1e-3), ZOOMS[-1])
            self._centre = QRectF(*self._content).center()
        turned = self._rotated_and_scaled(self.scale)
        # Whole screen pixels: a fractional shift would blur every line.
        shift = (area.center() - turned.map(self._centre)) * ratio
        self.to_widget = turned * QTransform.fromTranslate(round(shift.x()) / ratio, round(shift.y()) / ratio)
        self.to_canvas = self.to_widget.inverted()[0]
        self.changed.emit()
