"""Tablet events for benchmarks and tests, since QTest has none. Positions are canvas pixels."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QInputDevice, QPointingDevice, QTabletEvent
from PySide6.QtWidgets import QApplication

from studio.ui.canvas.widget import Canvas

Pair = tuple[float, float]
_NONE = Qt.MouseButton.NoButton


def _device(end: QPointingDevice.PointerType) -> QPointingDevice:
    able = QInputDevice.Capability
    abilities = able.Position | able.Pressure | able.XTilt | able.YTilt | able.Hover
    return QPointingDevice("pen", 1, QInputDevice.DeviceType.Stylus, end, abilities, 1, 3)


class Pen:
    def __init__(self, canvas: Canvas) -> None:
        self.canvas = canvas
        self.milliseconds = 1000
        self.eraser = False
        self.modifiers = Qt.KeyboardModifier.NoModifier
        self.button = Qt.MouseButton.LeftButton
        ends = QPointingDevice.PointerType
        self._ends = _device(ends.Pen), _device(ends.Eraser)

    def press(self, x: float, y: float, pressure: float = 0.7, tilt: Pair = (0, 0)) -> None:
        self._send(QEvent.Type.TabletPress, (x, y), self.button, self.button, pressure, tilt)

    def move(self, x: float, y: float, pressure: float = 0.7, tilt: Pair = (0, 0)) -> None:
        self._send(QEvent.Type.TabletMove, (x, y), _NONE, self.button, pressure, tilt)

    def release(self, x: float, y: float) -> None:
        self._send(QEvent.Type.TabletRelease, (x, y), self.button, _NONE)

    def hover(self, x: float, y: float) -> None:
        self._send(QEvent.Type.TabletMove, (x, y), _NONE, _NONE)

    def stroke(self, points: Sequence[Sequence[float]], pressure: float = 0.7, tilt: Pair = (0, 0)) -> None:
        """Down at the first x, y, through the rest, and up. One point is a click."""
        for index, (x, y) in enumerate(points):
            (self.move if index else self.press)(x, y, pressure, tilt)
        self.release(*points[-1])

    def _send(
        self,
        kind: QEvent.Type,
        point: Pair,
        button: Qt.MouseButton,
        held: Qt.MouseButton,
        pressure: float = 0,
        tilt: Pair = (0, 0),
    ) -> None:
        at = self.canvas.view.to_widget.map(QPointF(*point))
        device, on_screen = self._ends[self.eraser], self.canvas.mapToGlobal(at)
        event = QTabletEvent(
            kind, device, at, on_screen, pressure, *tilt, 0, 0, 0, self.modifiers, button, held
        )
        self.milliseconds += 8
        event.setTimestamp(self.milliseconds)
        QApplication.sendEvent(self.canvas, event)
