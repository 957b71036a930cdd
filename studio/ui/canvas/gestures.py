"""The wheel, the touchpad and fingers move the view."""

import time

from PySide6.QtCore import QEvent, QLineF, QPointF, Qt
from PySide6.QtGui import QEventPoint, QInputDevice, QNativeGestureEvent, QTouchEvent, QWheelEvent

from studio.ui.canvas.viewport import Viewport

_PALM_LEAD_SECONDS = 1.5  # by which a palm may land before its pen is near
_SNAP_DEGREES = 7  # a pinch leaves an upright canvas upright until the fingers clearly turn
_WHEEL_PER_DOUBLING = 480  # eighths of a degree: four notches


class Gestures:
    def __init__(self, view: Viewport) -> None:
        self._view = view
        self._fingers: dict[int, QPointF] = {}
        self._angle = 0.0
        self._palm = False
        self._touched_at, self._pose_before = 0.0, view.pose

    def wheel(self, event: QWheelEvent) -> bool:
        touchpad = event.phase() != Qt.ScrollPhase.NoScrollPhase and not event.pixelDelta().isNull()
        if touchpad and Qt.KeyboardModifier.ControlModifier not in event.modifiers():
            self._view.pan(QPointF(event.pixelDelta()))
        else:
            self._view.set_zoom(
                self._view.zoom * 2 ** (event.angleDelta().y() / _WHEEL_PER_DOUBLING), event.position()
            )
        return True

    def native(self, event: QNativeGestureEvent) -> bool:
        kind, view = event.gestureType(), self._view
        if kind == Qt.NativeGestureType.BeginNativeGesture:
            self._angle = view.angle
        elif kind == Qt.NativeGestureType.ZoomNativeGesture:
            view.set_zoom(view.zoom * (1 + event.value()), event.position())
        elif kind == Qt.NativeGestureType.RotateNativeGesture:
            self._rotate(event.value(), event.position())
        elif kind == Qt.NativeGestureType.PanNativeGesture:
            view.pan(event.delta())
        return True

    def touch(self, event: QTouchEvent, pen_near: bool) -> None:
        """One finger pans; two pan, zoom and rotate. A touch that ever met the pen is a palm."""
        if event.deviceType() == QInputDevice.DeviceType.TouchPad:
            return  # macOS reports these fingers as well as their gestures; they are no palm
        if event.type() == QEvent.Type.TouchBegin:
            self._fingers, self._angle, self._palm = {}, self._view.angle, False
            self._touched_at, self._pose_before = time.monotonic(), self._view.pose
        self._palm |= pen_near
        down = (point for point in event.points() if point.state() != QEventPoint.State.Released)
        old, new = self._fingers, {point.id(): point.position() for point in down}
        self._fingers = new
        if self._palm or old.keys() != new.keys():
            return
        if len(new) == 1:
            [finger] = new
            self._view.pan(new[finger] - old[finger])
        elif len(new) == 2:
            first, second = new
            was, now = QLineF(old[first], old[second]), QLineF(new[first], new[second])
            self._view.pan(now.center() - was.center())
            if was.length() and now.length():
                self._view.set_zoom(self._view.zoom * now.length() / was.length(), now.center())
                self._rotate((was.angle() - now.angle() + 180) % 360 - 180, now.center())

    def reject_palm(self) -> None:
        """A touch that has only just landed was the palm, so the view goes back."""
        if self._fingers and not self._palm:
            self._palm = True
            if time.monotonic() - self._touched_at < _PALM_LEAD_SECONDS:
                self._view.pose = self._pose_before

    def _rotate(self, degrees: float, around: QPointF) -> None:
        self._angle += degrees
        self._view.set_angle(0 if abs(self._angle) < _SNAP_DEGREES else self._angle, around)
