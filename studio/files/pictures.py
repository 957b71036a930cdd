"""The one reader and writer of flat pictures, for the window, the commands and the API."""

import io
import os
from typing import Any

from PIL import Image

from studio.errors import InkdeskError
from studio.files.atomic import cause_of, write_atomically
from studio.files.decoding import reading
from studio.files.formats import FORMATS, by_content, by_name
from studio.files.srgb import dpi_of, on_white, to_srgb8

__all__ = ["PICTURE_SUFFIXES", "SAVE_SUFFIXES", "on_white", "open_image", "save_image", "to_srgb8"]

# Lower-case endings of the pictures to take from a folder, and of those that `save_image` writes.
PICTURE_SUFFIXES = frozenset(
    suffix for it in FORMATS if it.signature and it.scanned for suffix in it.suffixes
)
SAVE_SUFFIXES = frozenset(suffix for it in FORMATS if it.encode for suffix in it.suffixes)


def open_image(path: str | os.PathLike[str], at_least: int | None = None) -> Image.Image:
    """A file as an upright 8-bit sRGB image: RGBA if any of it is see-through, else RGB.

    The content decides the format, and layered files are flattened. With `at_least`, a JPEG or camera RAW
    may be decoded at a fraction of its size, if both sides keep that many pixels.
    """
    with reading(path) as file:
        return by_content(file, path).read_picture(file, at_least)


def save_image(image: Image.Image, path: str | os.PathLike[str]) -> None:
    """Write atomically in the format that the ending names, with the DPI in `image.info`.

    In a format without transparency the picture is laid on white. WebP and AVIF hold no DPI.
    """
    found = by_name(path)
    if not found or not found.encode:
        endings = ", ".join(it.suffixes[0] for it in FORMATS if it.encode)
        raise InkdeskError(f"Cannot save {path}: end its name in one of {endings}.")
    try:
        content = found.encode(
            on_white(image) if found.opaque and image.mode != "L" else image, dpi_of(image)
        )
    except (OSError, ValueError, RuntimeError) as error:  # a side longer than the format allows
        raise InkdeskError(f"Cannot save {path}: {cause_of(error)}.") from error
    write_atomically(path, content)


def encode_with_pillow(image: Image.Image, name: str, options: dict[str, Any]) -> bytes:
    # Given a real file, Pillow writes to its descriptor and overlooks a short write on a full disk.
    image.save(content := io.BytesIO(), name, **options)
    return content.getvalue()
