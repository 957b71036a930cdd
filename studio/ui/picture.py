"""Pictures on their way between panels, the canvas, the clipboard and other programs."""

from __future__ import annotations

import re
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from PySide6.QtCore import QByteArray, QMimeData, Qt, QUrl
from PySide6.QtGui import QDrag, QImage, QPixmap
from PySide6.QtWidgets import QWidget

from studio.document import Document, Pixels, flatten, flatten_layers
from studio.document.blend import masked
from studio.errors import InkdeskError
from studio.files.bands import to_array

_PNG, _QT_IMAGE, _URLS = "image/png", "application/x-qt-image", "text/uri-list"


@dataclass(frozen=True, eq=False)
class Picture:
    name: str
    pixels: Pixels  # H x W x 4, straight alpha
    at: tuple[int, int] | None = None  # its corner on the canvas, if it has a place there
    dpi: float | None = None

    @classmethod
    def from_image(cls, name: str, image: Image.Image) -> Picture:
        dpi = float(image.info["dpi"][0]) if image.info.get("dpi") else None
        return cls(name, to_array(image, "RGBA"), dpi=dpi)

    @classmethod
    def open(cls, path: Path) -> Picture:
        """Slow: call it in a job."""
        from studio.files.pictures import open_image

        return cls.from_image(path.stem, open_image(path))

    @classmethod
    def of_layer(cls, document: Document) -> Picture:
        """What the active layer holds inside the selection, or else on the canvas."""
        layer, selection, rect = document.active, document.selection, document.selected_rect
        if layer.children is None:
            rect &= layer.tiles.bounds
        pixels = flatten_layers(layer.children, rect) if layer.children else layer.tiles.read(rect)
        if selection:
            pixels = masked(pixels, selection.read(rect))
        if not pixels[..., 3].any():
            where = " inside the selection" if selection else ""
            raise InkdeskError(f"The layer “{layer.name}” is empty{where}.")
        return cls(layer.name, pixels, (rect.x, rect.y), document.dpi)

    @classmethod
    def of_drawing(cls, document: Document) -> Picture:
        """All that is visible inside the selection, or else on the canvas."""
        selection, rect = document.selection, document.selected_rect
        pixels = flatten(document, rect)
        if selection:
            pixels = masked(pixels, selection.read(rect))
        return cls("Drawing", pixels, (rect.x, rect.y), document.dpi)

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def image(self) -> Image.Image:
        image = Image.fromarray(self.pixels)
        if self.dpi:
            image.info["dpi"] = self.dpi, self.dpi
        return image


def to_qimage(pixels: Pixels) -> QImage:
    """A view, which keeps the array alive, of H x W, H x W x 3 or H x W x 4 pixels."""
    pixels = np.ascontiguousarray(pixels)
    formats = {
        (): QImage.Format.Format_Grayscale8,
        (3,): QImage.Format.Format_RGB888,
        (4,): QImage.Format.Format_RGBA8888,
    }
    height, width = pixels.shape[:2]
    return QImage(pixels.data, width, height, pixels[0].nbytes, formats[pixels.shape[2:]])


def from_qimage(image: QImage) -> Pixels:
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4).copy()


def thumbnail(pixels: Pixels, side: int) -> QImage:
    """At most `side` pixels either way; quick even from a huge picture."""
    step = max(max(pixels.shape[:2]) // (2 * side), 1)
    image = Image.fromarray(np.ascontiguousarray(pixels[::step, ::step]))
    image.thumbnail((side, side), Image.Resampling.BILINEAR)  # Qt's scaling would hold the GIL
    return to_qimage(np.asarray(image)).copy()


@cache
def _drag_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="inkdesk-")


class PictureData(QMimeData):
    """Offers a picture with its transparency, and encodes it only if another program asks."""

    def __init__(self, picture: Picture, as_file: bool = False) -> None:
        super().__init__()
        self.picture = picture
        self._formats = [_PNG, _QT_IMAGE, *([_URLS] if as_file else [])]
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


Source = Picture | Path | bytes


def offers_picture(data: QMimeData | None) -> bool:
    return data is not None and (data.hasImage() or data.hasFormat(_PNG) or bool(_local_files(data)))


def _local_files(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def sources(data: QMimeData | None) -> list[Source]:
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


def load(source: Source) -> Picture:
    """Slow: call it in a job."""
    if isinstance(source, bytes):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "Pasted.png")
            path.write_bytes(source)
            return Picture.open(path)
    return Picture.open(source) if isinstance(source, Path) else source


def start_drag(widget: QWidget, picture: Picture | Path) -> None:
    """Drags a picture or a file out of `widget`, to the canvas, a panel or another program."""
    drag = QDrag(widget)
    if isinstance(picture, Path):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(picture)])
    else:
        data = PictureData(picture, as_file=True)
        drag.setPixmap(QPixmap.fromImage(thumbnail(picture.pixels, 128)))
    drag.setMimeData(data)
    drag.exec(Qt.DropAction.CopyAction)
