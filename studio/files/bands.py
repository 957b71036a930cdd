"""A large Pillow image a few rows at a time.

Pillow holds the GIL through some whole-image calls, which would stop the pen, and `np.asarray` makes
two full copies. A band stays in the processor's cache.
"""

import os

import numpy as np
from PIL import Image

THREADS = min(os.cpu_count() or 1, 4)  # more would queue for the interpreter, ahead of the pen
_BAND_PIXELS = 500_000


def bands(image: Image.Image) -> list[tuple[int, int, int, int]]:
    """Boxes for `image.crop`, from the top down."""
    width, height = image.size
    rows = max(16, _BAND_PIXELS // max(width, 1))
    return [(0, top, width, min(top + rows, height)) for top in range(0, height, rows)]


def to_array(image: Image.Image, mode: str | None = None) -> np.ndarray:
    """The pixels of an 8-bit image, converted to `mode`: H x W, or H x W x C."""
    mode = mode or image.mode
    channels = Image.getmodebands(mode)
    pixels = np.empty((image.height, image.width, channels)[: 2 + (channels > 1)], np.uint8)
    for box in bands(image):
        band = image.crop(box)
        pixels[box[1] : box[3]] = np.asarray(band if band.mode == mode else band.convert(mode))
    return pixels
