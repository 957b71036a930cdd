"""The pressure curve, and a pad to try it on."""

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QTabletEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from studio.document import Brush, Rect, Tiles
from studio.document.brush import StrokePainter
from studio.ui.qimage import to_qimage
from studio.ui.tools.brush_settings import BrushSettings, PressureCurve
from studio.ui.widgets.basics import button, label, row
from studio.ui.widgets.slider import Slider
from studio.ui.widgets.theme import COLORS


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
    def __init__(self, brush_settings: BrushSettings, graph: _CurveGraph) -> None:
        super().__init__()
        self._brush_settings, self._graph = brush_settings, graph
        self.tiles = Tiles()
        self._painter: StrokePainter | None = None
        self.setMinimumSize(280, 200)
        self.setCursor(Qt.CursorShape.CrossCursor)

    def clear(self) -> None:
        self.tiles = Tiles()
        self.update()

    def tabletEvent(self, event: QTabletEvent) -> None:
        event.accept()
        self._draw(event.position(), event.pressure() if event.type() != QEvent.Type.TabletRelease else 0)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._draw(event.position(), 0.5)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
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

    def _show(self, curve: PressureCurve) -> None:
        for slider, value in zip(self.sliders, curve, strict=True):
            slider.show_value(round(value * 100))
        self._read()

    def _read(self) -> None:
        self._brush_settings.curve = PressureCurve(*(slider.value() / 100 for slider in self.sliders))
        self._brush_settings.remember()
        self._graph.update()
