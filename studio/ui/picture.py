"""A picture on its way between the panels and the canvas."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtGui import QImage

from studio.document import Document, Pixels
from studio.document.blend import masked
from studio.document.compose import flatten_selected, own_pixels
from studio.errors import InkdeskError
from studio.files.bands import to_array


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
        pixels = own_pixels(layer, rect)
        if selection:
            pixels = masked(pixels, selection.read(rect))
        if not pixels[..., 3].any():
            where = " inside the selection" if selection else ""
            raise InkdeskError(f"The layer “{layer.name}” is empty{where}.")
        return cls(layer.name, pixels, (rect.x, rect.y), document.dpi)

    @classmethod
    def of_drawing(cls, document: Document) -> Picture:
        rect = document.selected_rect
        return cls("Drawing", flatten_selected(document), (rect.x, rect.y), document.dpi)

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


Source = Picture | Path | bytes


def load(source: Source) -> Picture:
    """Slow: call it in a job."""
    if isinstance(source, bytes):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "Pasted.png")
            path.write_bytes(source)
            return Picture.open(path)
    return Picture.open(source) if isinstance(source, Path) else source
