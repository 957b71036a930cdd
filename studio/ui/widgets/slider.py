"""A slider that holds its name and its value, and is easy to hit with a pen."""

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QAbstractSlider, QInputDialog, QSizePolicy

from studio.ui.widgets.theme import COLORS


class Slider(QAbstractSlider):
    """Whole numbers. `valueChanged` fires all along a drag, `settled` when the user lets go.

    A `curve` above 1 gives the low values more room. A right click asks for a number.
    """

    settled = Signal(int)

    def __init__(
        self, name: str, low: int, high: int, value: int, suffix: str = "", tip: str = "", curve: float = 1.0
    ) -> None:
        super().__init__()
        self._name, self._suffix, self._curve = name, suffix, curve
        self.setOrientation(Qt.Orientation.Horizontal)
        self.setRange(low, high)
        self.setValue(value)
        self.setToolTip(tip)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)  # the right button is taken
        self.valueChanged.connect(self._settle)
        self.sliderReleased.connect(self._settle)

    def show_value(self, value: int) -> None:
        """Without a signal."""
        blocked = self.blockSignals(True)
        self.setValue(value)
        self.blockSignals(blocked)

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        text_box = metrics.horizontalAdvance(f"{self._name}{self.maximum()}{self._suffix}")
        return QSize(max(text_box + 36, 150), metrics.height() + 12)

    def minimumSizeHint(self) -> QSize:
        return QSize(100, self.sizeHint().height())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            self.mouseMoveEvent(event)
        elif event.button() == Qt.MouseButton.RightButton:
            limits = self.minimum(), self.maximum()
            value, accepted = QInputDialog.getInt(self, "Inkdesk", self._name, self.value(), *limits)
            if accepted:
                self.setValue(value)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            fraction = min(max(event.position().x() / self.width(), 0), 1) ** self._curve
            self.setValue(round(self.minimum() + fraction * (self.maximum() - self.minimum())))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling a panel must not change what passes under the pointer

    def paintEvent(self, event: QPaintEvent) -> None:
        box = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
        fraction = ((self.value() - self.minimum()) / max(self.maximum() - self.minimum(), 1)) ** (
            1 / self._curve
        )
        enabled = self.isEnabled()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(COLORS["accent" if self.hasFocus() else "line"], 1))
            painter.setBrush(COLORS["field"])
            painter.drawRoundedRect(box, 6, 6)
            painter.setPen(Qt.PenStyle.NoPen)
            for top, role in ((0, "tint"), (self.height() - 3, "accent")):
                painter.setClipRect(QRectF(0, top, self.width() * fraction, self.height()))
                painter.setBrush(COLORS[role if enabled else "raised"])
                painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
            painter.setClipping(False)
            painter.setPen(COLORS["text" if enabled else "disabled"])
            text_box, middle = box.adjusted(8, 0, -8, -1), Qt.AlignmentFlag.AlignVCenter
            value, metrics = f"{self.value()}{self._suffix}", self.fontMetrics()
            room = int(text_box.width()) - metrics.horizontalAdvance(f" {value}")
            painter.drawText(
                text_box, middle, metrics.elidedText(self._name, Qt.TextElideMode.ElideRight, room)
            )
            painter.drawText(text_box, middle | Qt.AlignmentFlag.AlignRight, value)

    def _settle(self) -> None:
        if not self.isSliderDown():
            self.settled.emit(self.value())
