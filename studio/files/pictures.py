"""The one reader and writer of flat pictures, for the window, the commands and the API."""

import os

from PIL import Image

from studio.errors import InkdeskError
from studio.files.atomic import cause_of, write_atomically
from studio.files.decoding import reading
from studio.files.formats import FORMATS, by_content, by_name
from studio.files.srgb import dpi_of, is_opaque, on_white, to_srgb8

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


def count_pages(path: str | os.PathLike[str]) -> int:
    """1, but for a PDF or TIFF of several pages."""
    with reading(path) as file:
        pages = by_content(file, path).pages
        return pages.count_in(file) if pages else 1


def open_page(path: str | os.PathLike[str], index: int) -> Image.Image:
    """As `open_image`, of one page among those that `count_pages` counts."""
    with reading(path) as file:
        found = by_content(file, path)
        return found.pages.read(file, index) if found.pages else found.read_picture(file)


def save_image(
    image: Image.Image, path: str | os.PathLike[str], quality: int | None = None, keep_alpha: bool = False
) -> None:
    """Write atomically in the format that the ending names, tagged sRGB, with the DPI in `image.info`.

    In a format without transparency the picture is laid on white. An alpha band that hides nothing is left
    out, unless `keep_alpha`. WebP and AVIF hold no DPI.
    """
    found, dpi = by_name(path), dpi_of(image)
    if not found or not found.encode:
        endings = ", ".join(it.suffixes[0] for it in FORMATS if it.encode)
        raise InkdeskError(f"Cannot save {path}: end a picture's name in one of {endings}.")
    if image.mode in ("RGBA", "LA") and not keep_alpha and is_opaque(image):
        image = image.convert(image.mode.removesuffix("A"))
    if found.opaque and image.mode not in ("L", "1"):
        image = on_white(image)
    try:
        content = found.encode(image, dpi, *([quality or found.quality] if found.quality else []))
    except (OSError, ValueError, RuntimeError) as error:  # a side longer than the format allows
        raise InkdeskError(f"Cannot save {path}: {cause_of(error)}.") from error
    write_atomically(path, content)
