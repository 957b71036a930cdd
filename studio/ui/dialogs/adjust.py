"""The dialog for an edit that is set with sliders, and shown on the canvas meanwhile."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QVBoxLayout, QWidget

from studio.document import Document
from studio.ui.canvas.display import CanvasDisplay
from studio.ui.controllers.jobs import JobQueue
from studio.ui.widgets.slider import Slider
from studio.ui.widgets.theme import COLORS

_MARGIN = 24  # pixels from the canvas's corner, where the dialog hides least


class Histogram(QWidget):
    def __init__(self, counts: np.ndarray) -> None:
        super().__init__()
        self._heights = np.sqrt(
            counts / max(counts.max(), 1)
        )  # so that one flat colour doesn't hide the rest
        self.setFixedHeight(80)
        self.setAccessibleName("Histogram")

    def paintEvent(self, event: QPaintEvent) -> None:
        step, bottom = self.width() / len(self._heights), self.height()
        tops = [QPointF((n + 0.5) * step, bottom * (1 - it)) for n, it in enumerate(self._heights.tolist())]
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), COLORS["field"])
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(COLORS["accent"])
            painter.drawPolygon(QPolygonF([QPointF(0, bottom), *tops, QPointF(self.width(), bottom)]))


class AdjustDialog(QDialog):
    """OK makes `edit(document, *the sliders' values)` one undo step. It deletes itself when it closes."""

    def __init__(
        self,
        canvas: CanvasDisplay,
        queue: JobQueue,
        title: str,
        sliders: Sequence[Slider],
        edit: Callable[..., Document],
        header: QWidget | None = None,
    ) -> None:
        super().__init__(canvas.window())
        self._canvas, self._queue, self._sliders, self._edit = canvas, queue, sliders, edit
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(360)
        self.preview = QCheckBox("&Preview")
        self.preview.setChecked(True)
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(18, 18, 18, 14)
        layout.setSpacing(10)
        for widget in filter(None, (header, *sliders, self.preview, buttons)):
            layout.addWidget(widget)
        for signal in (self.preview.toggled, *(slider.valueChanged for slider in sliders)):
            signal.connect(self._show_draft)
        corner = canvas.mapToGlobal(canvas.rect().topRight())
        self.move(corner.x() - self.minimumWidth() - _MARGIN, corner.y() + _MARGIN)
        self.setModal(True)  # not by `open`, which on macOS would hang it over the middle of the window
        self._show_draft()

    def done(self, result: int) -> None:
        self._queue.cancel()
        self._canvas.set_draft(None)
        if result == QDialog.DialogCode.Accepted:
            self._canvas.controller.edit(self.windowTitle(), self._as_set())
        super().done(result)

    def _as_set(self) -> Callable[[Document], Document]:
        edit, values = self._edit, [slider.value() for slider in self._sliders]
        return lambda document: edit(document, *values)

    def _show_draft(self) -> None:
        if self.preview.isChecked():
            document, edit = self._canvas.controller.document, self._as_set()
            self._queue.submit(lambda _: edit(document), self._canvas.set_draft)
        else:
            self._queue.cancel()
            self._canvas.set_draft(None)
