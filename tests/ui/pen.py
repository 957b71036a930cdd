"""Tablet events for tests and benchmarks, since QTest has none. Positions are canvas pixels."""

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QInputDevice, QPointingDevice, QTabletEvent
from PySide6.QtWidgets import QApplication


def _device(end):
    able = QInputDevice.Capability
    abilities = able.Position | able.Pressure | able.XTilt | able.YTilt | able.Hover
    return QPointingDevice("pen", 1, QInputDevice.DeviceType.Stylus, end, abilities, 1, 3)


class Pen:
    def __init__(self, canvas):
        self.canvas = canvas
        self.milliseconds = 1000
        self.eraser = False
        self.modifiers = Qt.KeyboardModifier.NoModifier
        self.button = Qt.MouseButton.LeftButton
        ends = QPointingDevice.PointerType
        self._ends = _device(ends.Pen), _device(ends.Eraser)

    def press(self, x, y, pressure=0.7, tilt=(0, 0)):
        self._send(QEvent.Type.TabletPress, x, y, pressure, tilt, self.button, self.button)

    def move(self, x, y, pressure=0.7, tilt=(0, 0)):
        self._send(QEvent.Type.TabletMove, x, y, pressure, tilt, Qt.MouseButton.NoButton, self.button)

    def release(self, x, y):
        self._send(QEvent.Type.TabletRelease, x, y, 0, (0, 0), self.button, Qt.MouseButton.NoButton)

    def hover(self, x, y):
        self._send(QEvent.Type.TabletMove, x, y, 0, (0, 0), Qt.MouseButton.NoButton, Qt.MouseButton.NoButton)

    def stroke(self, points, pressure=0.7, tilt=(0, 0)):
        """Down at the first x, y, through the rest, and up. One point is a click."""
        first, *rest = points
        self.press(*first, pressure, tilt)
        for point in rest:
            self.move(*point, pressure, tilt)
        self.release(*points[-1])

    def _send(self, kind, x, y, pressure, tilt, button, buttons):
        at = self.canvas.view.to_widget.map(QPointF(x, y))
        device, on_screen = self._ends[self.eraser], self.canvas.mapToGlobal(at)
        event = QTabletEvent(
            kind, device, at, on_screen, pressure, *tilt, 0, 0, 0, self.modifiers, button, buttons
        )
        self.milliseconds += 8
        event.setTimestamp(self.milliseconds)
        QApplication.sendEvent(self.canvas, event)
