"""The one reader and writer of flat pictures, for the window, the commands and the API."""

import io
import os
from pathlib import Path
from typing import Any

from PIL import Image

from studio.errors import InkdeskError
from studio.files import LAYERED_SUFFIXES, layered
from studio.files.atomic import cause_of, write_atomically
from studio.files.decoding import FORMATS, decode, reading
from studio.files.png import PNG_MODES, encode_png
from studio.files.srgb import dpi_of, on_white, to_srgb8

__all__ = [
    "OPAQUE_SUFFIXES",
    "PICTURE_SUFFIXES",
    "SAVE_SUFFIXES",
    "on_white",
    "open_image",
    "save_image",
    "to_srgb8",
]

_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "PNG": {},
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"lossless": True, "method": 0, "quality": 20},
    "TIFF": {"compression": "tiff_lzw"},
    "BMP": {},
    "AVIF": {"quality": 90, "speed": 8, "subsampling": "4:4:4"},
}

PICTURE_SUFFIXES = frozenset(FORMATS) | LAYERED_SUFFIXES
"""Lower-case endings of the files that `open_image` reads: test `path.suffix.lower()`."""
SAVE_SUFFIXES = frozenset(suffix for suffix, name in FORMATS.items() if name in _SAVE_OPTIONS)
OPAQUE_SUFFIXES = frozenset(suffix for suffix, name in FORMATS.items() if name in ("JPEG", "BMP"))


def open_image(path: str | os.PathLike[str], at_least: int | None = None) -> Image.Image:
    """A file as an upright 8-bit sRGB image: RGBA if any of it is see-through, else RGB.

    The content decides the format, whatever the name says, and layered files are flattened. With
    `at_least`, a JPEG is decoded at a half, a quarter or an eighth of its size if both sides keep
    that many pixels.
    """
    with reading(path) as file:
        return layered.read_picture(file) if layered.is_layered(file) else decode(file, at_least)


def save_image(image: Image.Image, path: str | os.PathLike[str]) -> None:
    """Write atomically in the format that the ending names, with the DPI in `image.info`.

    JPEG and BMP hold no transparency, so there the picture is laid on white. WebP and AVIF hold no DPI.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in SAVE_SUFFIXES:
        raise InkdeskError(f"Cannot save {path}: end its name in .png, .jpg, .webp, .tif, .bmp or .avif.")
    name = FORMATS[suffix]
    options = dict(_SAVE_OPTIONS[name])
    if dpi := dpi_of(image):
        options["dpi"] = dpi
    if suffix in OPAQUE_SUFFIXES and image.mode != "L":
        image = on_white(image)
    if name == "PNG" and image.mode in PNG_MODES:
        write_atomically(path, encode_png(image, dpi))
        return
    # Given a real file, Pillow writes to its descriptor and overlooks a short write on a full disk.
    content = io.BytesIO()
    try:
        image.save(content, name, **options)
    except (OSError, ValueError, RuntimeError) as error:  # a side longer than the format allows
        raise InkdeskError(f"Cannot save {path}: {cause_of(error)}.") from error
    write_atomically(path, content.getvalue())
