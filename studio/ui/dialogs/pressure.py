"""The pressure curve, and a pad to try it on."""

import sys

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QTabletEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from studio.document import Brush, Rect, Tiles
from studio.document.brush import StrokePainter
from studio.ui.qimage import to_qimage
from studio.ui.tools.brush_settings import BrushSettings, PressureCurve
from studio.ui.widgets.basics import button, label, row
from studio.ui.widgets.slider import Slider
from studio.ui.widgets.theme import COLORS

_MOUSE_NOTE = "That stroke came from a mouse, with no pressure. If it was a pen, "
_WINDOWS_ADVICE = "turn on Windows Ink in the tablet driver's settings, and start Inkdesk again."
_OTHER_ADVICE = "check that the tablet's driver is installed and running."


class _CurveGraph(QWidget):
    def __init__(self, brush_settings: BrushSettings) -> None:
        super().__init__()
        self._brush_settings = brush_settings
        self.pressure: float | None = None
        self.setMinimumSize(220, 200)

    def paintEvent(self, event: QPaintEvent) -> None:
        box = QRectF(self.rect()).adjusted(8, 8, -8, -8)

        def at(pressure: float) -> QPointF:
            return box.bottomLeft() + QPointF(
                pressure * box.width(), -self._brush_settings.curve(pressure) * box.height()
            )

        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(COLORS["line"])
            painter.setBrush(COLORS["field"])
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
            painter.drawLine(QLineF(box.bottomLeft(), box.topRight()))
            painter.setPen(COLORS["muted"])
            painter.drawText(box, Qt.AlignmentFlag.AlignTop, "Line")
            painter.drawText(box, Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignRight, "Pressure")
            painter.setPen(QPen(COLORS["accent"], 2))
            painter.drawPolyline([at(step / 100) for step in range(101)])
            if self.pressure is not None:
                painter.drawEllipse(at(self.pressure), 5, 5)


class ScratchPad(QWidget):
    drawn = Signal(bool)  # whether by a pen

    def __init__(self, brush_settings: BrushSettings, graph: _CurveGraph) -> None:
        super().__init__()
        self._brush_settings, self._graph = brush_settings, graph
        self.tiles = Tiles()
        self._painter: StrokePainter | None = None
        self._pen_down = False  # some drivers repeat a pen's events as the mouse's
        self.setMinimumSize(280, 200)
        self.setCursor(Qt.CursorShape.CrossCursor)

    def clear(self) -> None:
        self.tiles = Tiles()
        self.update()

    def tabletEvent(self, event: QTabletEvent) -> None:
        event.accept()
        self._pen_down = event.type() != QEvent.Type.TabletRelease
        self._draw(event.position(), event.pressure() if self._pen_down else 0)
        self.drawn.emit(True)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._pen_down:
            self._draw(event.position(), 0.5)
            self.drawn.emit(False)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._pen_down = False
        self._draw(event.position(), 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.white)
            painter.drawImage(self.rect(), to_qimage(self.tiles.read(self._area())))
            if not self.tiles:
                painter.setPen(Qt.GlobalColor.darkGray)
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Try the pen here")

    def _area(self) -> Rect:
        return Rect(0, 0, *(self.size() * self.devicePixelRatioF()).toTuple())  # type: ignore[misc]

    def _draw(self, position: QPointF, pressure: float) -> None:
        self._graph.pressure = pressure or None
        self._graph.update()
        if not pressure:
            self._painter = None
            return
        ratio = self.devicePixelRatioF()
        self._painter = self._painter or StrokePainter(self.tiles, Brush("ink", 14 * ratio), self._area())
        self._painter.add(
            (position.x() * ratio, position.y() * ratio, self._brush_settings.curve(pressure), 0, 0, 0)
        )
        self.tiles = self._painter.tiles
        self.update()


class PressurePage(QWidget):
    def __init__(self, brush_settings: BrushSettings) -> None:
        super().__init__()
        self._brush_settings = brush_settings
        self._graph = _CurveGraph(brush_settings)
        self.pad = ScratchPad(brush_settings, self._graph)
        self.sliders = (
            Slider("Start at", 0, 40, 0, "%", "Lighter pressure than this counts as none."),
            Slider("Softness", 10, 90, 50, "%", "Higher gives a fuller line from a light hand."),
            Slider("Full at", 50, 100, 100, "%", "This much pressure gives the whole width."),
        )
        self._show(brush_settings.curve)
        for slider in self.sliders:
            slider.valueChanged.connect(self._read)
        layout = QGridLayout(self)
        layout.setSpacing(10)
        layout.addWidget(self._graph, 0, 0)
        layout.addWidget(self.pad, 0, 1)
        layout.addWidget(row(*self.sliders), 1, 0, 1, 2)
        reset = button("Reset", lambda: self._show(PressureCurve()))
        note = label("The curve applies to every brush.", "hint", wrap=False)
        layout.addWidget(row(note, None, button("Clear pad", self.pad.clear), reset), 2, 0, 1, 2)
        layout.setRowStretch(0, 1)
        advice = _MOUSE_NOTE + (_WINDOWS_ADVICE if sys.platform == "win32" else _OTHER_ADVICE)
        self.mouse_note = label(role="error")
        self.mouse_note.setMinimumHeight(2 * self.fontMetrics().lineSpacing())  # the pad must not move
        self.pad.drawn.connect(lambda by_pen: self.mouse_note.setText("" if by_pen else advice))
        layout.addWidget(self.mouse_note, 3, 0, 1, 2)

    def _show(self, curve: PressureCurve) -> None:
        for slider, value in zip(self.sliders, curve, strict=True):
            slider.show_value(round(value * 100))
        self._read()

    def _read(self) -> None:
        self._brush_settings.curve = PressureCurve(*(slider.value() / 100 for slider in self.sliders))
        self._brush_settings.remember()
        self._graph.update()
