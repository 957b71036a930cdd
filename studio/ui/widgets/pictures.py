"""Controls that take a picture in, and that pass one on."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QPoint, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QApplication, QMenu, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from studio.assistants.picture import Incoming, Picture, load
from studio.ui.catalogue import ASSISTANTS
from studio.ui.controllers.clipboard import incoming, offers_picture, start_drag
from studio.ui.controllers.document import DocumentController
from studio.ui.controllers.jobs import JobQueue
from studio.ui.dialogs import file_dialogs
from studio.ui.qimage import thumbnail
from studio.ui.widgets.basics import button, plain_tip, row
from studio.ui.widgets.theme import COLORS, checker, icon

# Called with a function that takes the picture, which it may call at once or when a job ends.
Fetch = Callable[[Callable[[Picture], object]], object]


class PictureView(QWidget):
    """A thumbnail that can be dragged to the canvas, another panel or another program."""

    clicked = Signal()

    def __init__(self, placeholder: str = "", height: int = 120) -> None:
        super().__init__()
        self.picture: Picture | None = None
        self._placeholder = placeholder
        self._image = QImage()
        self._pressed: QPoint | None = None
        self.setFixedHeight(height)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def set_picture(self, picture: Picture | None) -> None:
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
                start_drag(self, self.picture)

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


class PictureSource(QWidget):
    """Takes a picture from a drop, a file, the clipboard or the active layer, read on `queue`."""

    picked = Signal(Picture)

    def __init__(
        self,
        controller: DocumentController,
        queue: JobQueue,
        placeholder: str = "Drop a photo here",
        height: int = 110,
    ) -> None:
        super().__init__()
        self._controller, self._queue = controller, queue
        self.view = PictureView(placeholder, height)
        self.view.clicked.connect(self.choose_file)
        self.setAcceptDrops(True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.view)
        layout.addWidget(
            row(
                button("File", self.choose_file, "folder-open-outline", "Choose a picture file"),
                button(
                    "Layer", self.take_layer, "layers-outline", "Use the active layer, or its selected part"
                ),
                button("Paste", self.paste, "content-paste", "Use the picture on the clipboard"),
            )
        )

    @property
    def picture(self) -> Picture | None:
        return self.view.picture

    def show_picture(self, picture: Picture | None) -> None:
        """Without a signal, as after undo or on opening a drawing."""
        self.view.set_picture(picture)

    def take(self, source: Incoming) -> None:
        self._queue.submit(lambda _: load(source), self._arrive, "Reading the picture")

    def take_layer(self) -> None:
        document = self._controller.document
        self._queue.submit(lambda _: Picture.of_layer(document), self._arrive)

    def choose_file(self) -> None:
        path: Path | None = file_dialogs.choose_picture(self, self._controller.settings)
        if path:
            self.take(path)

    def paste(self) -> None:
        if found := incoming(QApplication.clipboard().mimeData()):
            self.take(found[0])
        else:
            self._queue.failed.emit("There is no picture on the clipboard.")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.source() is not self.view and offers_picture(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if found := incoming(event.mimeData()):
            event.acceptProposedAction()
            self.take(found[0])

    def _arrive(self, picture: Picture) -> None:
        self.show_picture(picture)
        self.picked.emit(picture)


def fill_send_menu(menu: QMenu, controller: DocumentController, fetch: Fetch, skip: str = "") -> QMenu:
    """Adds every place that a picture can go, except the one whose key is `skip`."""
    sections = (
        [("layer", "New layer", "layers-plus"), ("under", "Layer under the sketch", "arrange-send-backward")],
        [(assistant.key, assistant.title, assistant.icon) for assistant in ASSISTANTS],
        [
            ("reference", "Reference view", "image-outline"),
            ("clipboard", "Clipboard", "content-copy"),
            ("file", "File…", "content-save-outline"),
        ],
    )
    for section in sections:
        menu.addSeparator()
        for key, title, icon_name in section:
            if key != skip:
                action = menu.addAction(icon(icon_name), title)
                action.setData(key)
                action.triggered.connect(
                    lambda _=False, key=key: fetch(lambda picture: controller.send(key, picture))
                )
    return menu


def send_button(controller: DocumentController, fetch: Fetch, skip: str = "") -> QPushButton:
    widget = button(
        "Send to   ", icon_name="share-outline", tip="Pass the result to the canvas or another panel"
    )
    widget.setMenu(fill_send_menu(QMenu(widget), controller, fetch, skip))
    return widget
