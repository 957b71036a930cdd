"""The curves of a run, and its latest sample picture."""

import math
from pathlib import Path
from statistics import fmean

import pyqtgraph
from PySide6.QtCore import QEvent
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QLabel, QSizePolicy, QVBoxLayout, QWidget

from studio.ui.widgets.basics import label
from studio.ui.widgets.fitted import FittedImage
from studio.ui.widgets.theme import COLORS


class Curve(QWidget):
    """One value against minutes of training."""

    def __init__(self, title: str, dots: bool = False, smoothing: int = 1) -> None:
        """Each point is drawn as the mean of up to `smoothing` points that end with it."""
        super().__init__()
        self._smoothing = smoothing
        self.title = label(title, "hint", wrap=False)
        self.points: list[tuple[float, float]] = []
        self._plot = plot = pyqtgraph.PlotWidget(enableMenu=False)
        plot.setMouseEnabled(False, False)
        plot.hideButtons()
        plot.showGrid(y=True, alpha=0.15)
        self.setMinimumSize(200, 170)
        plot.getPlotItem().layout.setContentsMargins(6, 12, 14, 6)
        for side in ("left", "bottom"):
            plot.getAxis(side).enableAutoSIPrefix(False)
            plot.getAxis(side).setStyle(maxTickLevel=0 if side == "bottom" else 1)
        plot.setLabel("bottom", "minutes")
        self._line = plot.plot(antialias=True, symbol="o" if dots else None, symbolSize=7, symbolPen=None)
        _titled(self, self.title, plot)
        self._apply_theme()

    def add(self, minute: float, value: float) -> None:
        # A run that was killed goes back to its last checkpoint, and so does the curve.
        while self.points and self.points[-1][0] > minute:
            self.points.pop()
        if math.isfinite(value):
            self.points.append((minute, value))

    def redraw(self, minutes: float) -> None:
        values = [value for _, value in self.points]
        means = [fmean(values[max(0, end + 1 - self._smoothing) : end + 1]) for end in range(len(values))]
        self._line.setData([minute for minute, _ in self.points], means)
        self._plot.setXRange(0, max([minutes, *(minute for minute, _ in self.points[-1:])]), padding=0.03)
        self._plot.getAxis("left").setStyle(showValues=bool(self.points))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._apply_theme()

    def _apply_theme(self) -> None:
        self._plot.setBackground(COLORS["field"])
        self._line.setPen(COLORS["accent_text"], width=2)
        self._line.setSymbolBrush(COLORS["accent_text"])
        for side in ("left", "bottom"):
            self._plot.getAxis(side).setPen(COLORS["muted"])
            self._plot.getAxis(side).setTextPen(COLORS["muted"])


class SampleView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title = label(role="hint", wrap=False)
        self.view = FittedImage("A sample appears here as the model learns.")
        self.setMinimumHeight(160)
        _titled(self, self.title, self.view)

    def show_file(self, path: Path | None) -> None:
        self.view.show_image(QImage(str(path)) if path else QImage())


def _titled(holder: QWidget, title: QLabel, content: QWidget) -> None:
    holder.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
    layout = QVBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.addWidget(title)
    layout.addWidget(content, 1)
