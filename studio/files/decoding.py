"""What every reader shares: the limits, the decoder of flat pictures, and the wording of failures."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pillow_heif
from PIL import Image, PngImagePlugin, UnidentifiedImageError

from studio.document.geometry import MAX_PIXELS, check_size
from studio.errors import InkdeskError
from studio.files.atomic import cause_of
from studio.files.srgb import to_srgb8

MAX_LAYER_PIXELS = 4_000_000_000
"""Of all the layers of one drawing together."""

FORMATS = {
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
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*")

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Pillow's own limit is under half of ours, and Photoshop writes more XMP than it would unpack.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY
warnings.simplefilter("ignore", Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Open a user's file; any failure in the block becomes a message with its name and cause."""
    try:
        if Path(path).is_dir():
            raise InkdeskError("it is a folder")
        with Path(path).open("rb") as file:
            if not file.peek(1):
                raise InkdeskError("the file is empty")
            yield file
    except Exception as error:  # decoders raise nearly every kind on damaged data
        raise InkdeskError(f"Cannot open {path}: {_why_unreadable(error)}.") from error


def identify(file: IO[bytes]) -> Image.Image:
    """A flat picture of a permitted size, of which only the header has been read."""
    try:
        image = Image.open(file, formats=list(dict.fromkeys(FORMATS.values())))
    except UnidentifiedImageError as error:
        file.seek(0)
        if file.read(4) in _TIFF_SIGNATURES:
            raise InkdeskError(
                "this TIFF is damaged, or of a rare kind such as floating-point colour; save it as a PNG"
            ) from error
        raise
    check_size(*image.size)
    return image


def decode(file: IO[bytes], at_least: int | None = None) -> Image.Image:
    image = identify(file)
    if at_least:
        image.draft(None, (at_least, at_least))
    return to_srgb8(image)


def check_layer_sizes(sizes: list[tuple[int, int]]) -> None:
    for width, height in sizes:
        check_size(max(width, 1), max(height, 1))
    if sum(width * height for width, height in sizes) > MAX_LAYER_PIXELS:
        raise InkdeskError(
            f"its layers together are over the limit of {MAX_LAYER_PIXELS // 10**9} gigapixels"
        )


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
