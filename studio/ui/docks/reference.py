"""A picture to look at while drawing."""

from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QDragEnterEvent,
    QDropEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QMenu, QToolButton, QVBoxLayout, QWidget

from studio.assistants.picture import Incoming, Picture, load
from studio.document import Document, Rect
from studio.ui.canvas.gestures import Gestures
from studio.ui.canvas.projection import Projection
from studio.ui.canvas.tool import CLICK_SLOP
from studio.ui.canvas.viewport import Viewport
from studio.ui.controllers import file_dialogs
from studio.ui.controllers.clipboard import accept_copy, incoming
from studio.ui.controllers.document import DocumentController
from studio.ui.controllers.jobs import Policy
from studio.ui.widgets.basics import icon_button, row
from studio.ui.widgets.send_menu import fill_send_menu
from studio.ui.widgets.theme import COLORS


class _ReferenceView(QWidget):
    picked = Signal(QColor)

    def __init__(self) -> None:
        super().__init__()
        self.picture: Picture | None = None
        self.view = Viewport(self, margin=0)
        self.projection = Projection(self)
        self._gestures = Gestures(self.view)
        self._pressed = self._last = QPointF()
        self.view.changed.connect(self.update)
        self.projection.updated.connect(lambda _: self.update())
        self.setMinimumSize(160, 120)
        self.setToolTip("Drag to move, scroll to zoom, click to take a colour.")

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.view.resized()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._gestures.wheel(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._last = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.view.pan(event.position() - self._last)
        self._last = event.position()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        at = self.view.to_canvas.map(event.position())
        clicked = QLineF(self._pressed, event.position()).length() < CLICK_SLOP
        if (
            clicked
            and self.picture
            and (spot := Rect(int(at.x()), int(at.y()), 1, 1) & Rect(0, 0, *self.picture.size))
        ):
            self.picked.emit(QColor(*self.picture.pixels[spot.y, spot.x, :3].tolist()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), COLORS["backdrop"])
            if not self.picture:
                painter.setPen(COLORS["muted"])
                painter.drawText(
                    self.rect(),
                    Qt.AlignmentFlag.AlignCenter,
                    "Drop a picture here,\nor send one from a panel.",
                )
                return
            painter.setTransform(self.view.to_widget)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(QRectF(0, 0, *self.picture.size), Qt.GlobalColor.white)
            self.projection.paint(painter, self.view.to_canvas.mapRect(QRectF(self.rect())), self.view.zoom)


class ReferenceDock(QWidget):
    def __init__(self, controller: DocumentController) -> None:
        super().__init__()
        self._controller = controller
        self._queue = controller.jobs.queue(Policy.QUEUE)
        self._queue.failed.connect(controller.warn)
        self.view = view = _ReferenceView()
        mirror = icon_button("flip-horizontal", "Mirror")
        mirror.setCheckable(True)
        mirror.toggled.connect(view.view.set_mirrored)
        send = icon_button("share-outline", "Send to the canvas or a panel")
        send.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        send.setMenu(
            fill_send_menu(
                QMenu(send),
                lambda to: controller.send(to, view.picture) if view.picture else None,
                "reference",
            )
        )
        choose = icon_button("folder-open-outline", "Choose a picture", self._choose)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 2, 4, 4)
        layout.setSpacing(2)
        layout.addWidget(view, 1)
        layout.addWidget(
            row(choose, send, None, mirror, icon_button("fit-to-screen-outline", "Fit", view.view.fit))
        )
        self.setAcceptDrops(True)

    def sizeHint(self) -> QSize:
        return QSize(320, 300)

    def take(self, source: Incoming) -> None:
        def read(_: object) -> tuple[Picture, Document]:
            picture = load(source)
            return picture, Document.from_array(picture.name, picture.pixels)

        self._queue.submit(read, lambda result: self._show(*result))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        accept_copy(event)

    def dropEvent(self, event: QDropEvent) -> None:
        if accept_copy(event):
            self.take(incoming(event.mimeData())[0])

    def _choose(self) -> None:
        if path := file_dialogs.choose_picture(self, self._controller.settings):
            self.take(path)

    def _show(self, picture: Picture, document: Document) -> None:
        self.view.picture = picture
        self.view.projection.show(document)
        self.view.view.set_content(document.rect)
        self.view.view.fit()
