"""Pixel arrays to and from `QImage`."""

import numpy as np
from PySide6.QtGui import QImage

from studio.document import Pixels
from studio.imaging.thumbnails import thumbnail_of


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
    image = thumbnail_of(np.ascontiguousarray(pixels[::step, ::step]), side)  # Qt's would hold the GIL
    return to_qimage(np.asarray(image)).copy()
