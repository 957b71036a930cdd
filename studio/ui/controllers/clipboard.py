"""Pictures to and from the clipboard, and by drag and drop."""

import re
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QMimeData, Qt, QUrl
from PySide6.QtGui import QDrag, QDropEvent, QImage, QPixmap
from PySide6.QtWidgets import QApplication, QWidget

from studio.assistants.picture import Incoming, Picture
from studio.ui.qimage import from_qimage, thumbnail, to_qimage

_PNG, _QT_IMAGE, _URLS = "image/png", "application/x-qt-image", "text/uri-list"
RESULT_TYPE = "application/x-inkdesk-result"  # the name of the assistant whose result is being dragged


@cache
def _drag_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="inkdesk-")


class PictureData(QMimeData):
    """Offers a picture with its transparency, and encodes it only if another program asks."""

    def __init__(self, picture: Picture, as_file: bool = False, result_of: str = "") -> None:
        super().__init__()
        self.picture, self._result_of = picture, result_of
        self._formats = [_PNG, _QT_IMAGE, *[_URLS] * as_file, *[RESULT_TYPE] * bool(result_of)]
        self._png: bytes | None = None
        self._file: Path | None = None

    def formats(self) -> list[str]:
        return self._formats

    def hasFormat(self, mimetype: str) -> bool:
        return mimetype in self._formats

    def retrieveData(self, mimetype: str, preferred: Any) -> Any:
        from studio.files.png import encode_png

        if mimetype not in self._formats:
            return None
        if mimetype == RESULT_TYPE:
            return QByteArray(self._result_of.encode())
        if mimetype == _QT_IMAGE:
            return to_qimage(self.picture.pixels).copy()
        self._png = self._png or encode_png(self.picture.image)
        if mimetype == _PNG:
            return QByteArray(self._png)
        if not self._file:
            stem = re.sub(r"[^\w -]", "_", self.picture.name)[:60] or "Picture"
            self._file = Path(tempfile.mkdtemp(dir=_drag_folder().name), f"{stem}.png")
            self._file.write_bytes(self._png)
        return QUrl.fromLocalFile(self._file)


def accept_copy(event: QDropEvent) -> bool:
    """Accepts a drag or drop of pictures, and only ever as a copy: after a move, their files are deleted."""
    data, copy = event.mimeData(), Qt.DropAction.CopyAction
    has_picture = data.hasImage() or data.hasFormat(_PNG) or bool(_local_files(data))
    event.setDropAction(copy)
    event.setAccepted(has_picture and event.dropAction() == copy)
    return event.isAccepted()


def _local_files(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def incoming(data: QMimeData | None) -> list[Incoming]:
    """What a drop or the clipboard holds; `load` turns each into a picture."""
    if data is None:
        return []
    if isinstance(data, PictureData):
        return [data.picture]
    if files := _local_files(data):
        return list(files)
    if data.hasFormat(_PNG):  # Qt's own image format loses alpha and profiles on some systems
        return [bytes(data.data(_PNG).data())]
    image = QImage(data.imageData()) if data.hasImage() else QImage()
    return [] if image.isNull() else [Picture("Pasted", from_qimage(image))]


def start_drag(widget: QWidget, picture: Picture, result_of: str = "") -> None:
    """Drags a picture out of `widget`, to the canvas, a panel or another program."""
    drag = QDrag(widget)
    drag.setPixmap(QPixmap.fromImage(thumbnail(picture.pixels, 128)))
    drag.setMimeData(PictureData(picture, True, result_of))
    drag.exec(Qt.DropAction.CopyAction)


def copy_to_clipboard(picture: Picture) -> None:
    QApplication.clipboard().setMimeData(PictureData(picture))


def leave_clipboard() -> None:
    """Before exit: Qt would otherwise ask for the picture after Python has gone."""
    data = QApplication.clipboard().mimeData()
    if isinstance(data, PictureData):
        QApplication.clipboard().setImage(to_qimage(data.picture.pixels).copy())
