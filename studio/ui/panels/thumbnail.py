"""The thumbnail of a panel's photo, or of its result."""

from PySide6.QtCore import QPoint, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from studio.assistants.picture import Picture
from studio.ui.controllers.clipboard import start_drag
from studio.ui.qimage import thumbnail
from studio.ui.widgets.basics import plain_tip
from studio.ui.widgets.theme import COLORS, checker, icon


class PictureView(QWidget):
    """A thumbnail that can be dragged to the canvas, another panel or another program."""

    clicked = Signal()

    def __init__(self, placeholder: str, height: int, result_of: str = "") -> None:
        """`result_of` names the assistant that a drop on the canvas applies."""
        super().__init__()
        self._result_of = result_of
        self.picture: Picture | None = None
        self._placeholder = placeholder
        self._image = QImage()
        self._pressed: QPoint | None = None
        self.setFixedHeight(height)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def set_picture(self, picture: Picture | None) -> None:
        if picture is self.picture:
            return
        self.picture = picture
        side = round(3 * self.height() * self.devicePixelRatioF())
        self._image = thumbnail(picture.pixels, side) if picture else QImage()
        self.setToolTip(plain_tip("{}\n{} × {} px".format(picture.name, *picture.size)) if picture else "")
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.position().toPoint()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.picture and self._pressed is not None:
            moved = event.position().toPoint() - self._pressed
            if moved.manhattanLength() > QApplication.startDragDistance():
                self._pressed = None
                start_drag(self, self.picture, self._result_of)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None:
            self._pressed = None
            self.clicked.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        box = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            dashed = QPen(COLORS["disabled"], 1, Qt.PenStyle.DashLine)
            painter.setPen(QPen(COLORS["line"], 1) if self.picture else dashed)
            painter.setBrush(COLORS["field"])
            painter.drawRoundedRect(box, 8, 8)
            if self.picture:
                size = self._image.size().scaled(
                    self.size() - QSize(10, 10), Qt.AspectRatioMode.KeepAspectRatio
                )
                target = QRectF(QPoint(), size)
                target.moveCenter(box.center())
                painter.fillRect(target.toRect(), checker(6))
                painter.drawImage(target.toRect(), self._image)
            else:
                middle = self.rect().center()
                icon("image-plus-outline", "muted").paint(painter, middle.x() - 16, middle.y() - 36, 32, 32)
                painter.setPen(COLORS["muted"])
                flags = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(box.adjusted(8, box.height() / 2 + 2, -8, 0), flags, self._placeholder)
