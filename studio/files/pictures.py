"""The one reader and writer of flat pictures, for the window, the commands and the API."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pillow_heif
from PIL import Image, PngImagePlugin, UnidentifiedImageError

from studio.errors import InkdeskError
from studio.files.atomic import atomic_write, cause_of
from studio.files.png import PNG_MODES, encode_png
from studio.files.srgb import dpi_of, on_white, to_srgb8

__all__ = [
    "MAX_PIXELS",
    "PICTURE_SUFFIXES",
    "SAVE_SUFFIXES",
    "check_size",
    "decode",
    "on_white",
    "open_image",
    "reading",
    "save_image",
    "to_srgb8",
]

MAX_PIXELS = 200_000_000

_FORMATS = {
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".jpe": "JPEG",
    ".jfif": "JPEG",
    ".webp": "WEBP",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".bmp": "BMP",
    ".gif": "GIF",
    ".avif": "AVIF",
    ".heic": "HEIF",
    ".heif": "HEIF",
    ".hif": "HEIF",
}
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "PNG": {},
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"lossless": True, "method": 0, "quality": 20},
    "TIFF": {"compression": "tiff_lzw"},
    "BMP": {},
    "AVIF": {"quality": 90, "speed": 8, "subsampling": "4:4:4"},
}
_OPAQUE_FORMATS = ("JPEG", "BMP")

PICTURE_SUFFIXES = frozenset(_FORMATS)
"""Lower-case endings of the files that `open_image` reads: test `path.suffix.lower()`."""
SAVE_SUFFIXES = frozenset(suffix for suffix, name in _FORMATS.items() if name in _SAVE_OPTIONS)

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Pillow's own limit is under half of ours, and Photoshop writes more XMP than it would unpack.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.simplefilter("ignore", Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY


def open_image(path: str | os.PathLike[str], at_least: int | None = None) -> Image.Image:
    """A picture file as an upright 8-bit sRGB image: RGBA if any of it is see-through, else RGB.

    The content decides the format, whatever the name says. With `at_least`, a JPEG is decoded at
    a half, a quarter or an eighth of its size if both sides keep that many pixels.
    """
    with reading(path) as file:
        return decode(file, at_least)


def decode(file: IO[bytes], at_least: int | None = None) -> Image.Image:
    """`open_image` for an open file. Call it inside `reading`, which words the errors."""
    image = Image.open(file, formats=list(dict.fromkeys(_FORMATS.values())))
    check_size(*image.size)
    if at_least:
        image.draft(None, (at_least, at_least))
    return to_srgb8(image)


def check_size(width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise InkdeskError(f"its size is {width} x {height} pixels")
    if width * height > MAX_PIXELS:
        raise InkdeskError(f"{width} x {height} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels")


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Open a user's file; any failure in the block becomes a message with its name and cause."""
    try:
        if Path(path).is_dir():
            raise InkdeskError("it is a folder")
        if not Path(path).stat().st_size:
            raise InkdeskError("the file is empty")
        with Path(path).open("rb") as file:
            yield file
    except Exception as error:  # decoders raise nearly every kind on damaged data
        raise InkdeskError(f"Cannot open {path}: {_why_unreadable(error)}.") from error


def save_image(image: Image.Image, path: str | os.PathLike[str]) -> None:
    """Write atomically in the format that the ending names, with the DPI in `image.info`.

    JPEG and BMP hold no transparency, so there the picture is laid on white. WebP and AVIF hold no DPI.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in SAVE_SUFFIXES:
        raise InkdeskError(f"Cannot save {path}: end its name in .png, .jpg, .webp, .tif, .bmp or .avif.")
    name = _FORMATS[suffix]
    options = dict(_SAVE_OPTIONS[name])
    if dpi := dpi_of(image):
        options["dpi"] = dpi
    if name in _OPAQUE_FORMATS and image.mode != "L":
        image = on_white(image)
    with atomic_write(path) as file:
        try:
            if name == "PNG" and image.mode in PNG_MODES:
                file.write(encode_png(image, dpi))
            else:
                image.save(file, name, **options)
        except (ValueError, RuntimeError) as error:  # a side longer than the format allows
            raise InkdeskError(f"Cannot save {path}: {cause_of(error)}.") from error


def _why_unreadable(error: Exception) -> str:
    if isinstance(error, InkdeskError):
        return str(error)
    if isinstance(error, OSError) and error.errno:
        return cause_of(error)
    if isinstance(error, UnidentifiedImageError):
        return "it is damaged, or not a picture in a format that Inkdesk reads"
    if isinstance(error, Image.DecompressionBombError):
        return f"it is over the limit of {MAX_PIXELS // 10**6} megapixels"
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    return f"the file is damaged or incomplete ({cause_of(error)})"
