"""A picture that is shown as large as its room allows."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from studio.ui.widgets.theme import COLORS


def draw_fitted(painter: QPainter, image: QImage, box: QRect) -> None:
    """Centred in `box`, on the colour of a field."""
    painter.fillRect(box, COLORS["field"])
    if not image.isNull():
        target = QRect(box.topLeft(), image.size().scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatio))
        target.moveCenter(box.center())
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(target, image)


class FittedImage(QWidget):
    def __init__(self, placeholder: str = "") -> None:
        super().__init__()
        self.image, self._placeholder = QImage(), placeholder

    def show_image(self, image: QImage) -> None:
        self.image = image
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_fitted(painter, self.image, self.rect())
            if self.image.isNull():
                painter.setPen(COLORS["muted"])
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self._placeholder)
