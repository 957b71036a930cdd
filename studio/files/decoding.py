"""What every reader shares: the limits, the decoder of flat pictures, and the wording of failures."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import IO

from PIL import Image, PngImagePlugin

from studio.document.geometry import MAX_PIXELS, check_size
from studio.document.layers import TOO_DEEP
from studio.errors import InkdeskError
from studio.files.atomic import cause_of
from studio.files.formats import UnreadableError, by_content
from studio.files.nclx import nclx_profile
from studio.files.srgb import to_srgb8

MAX_LAYER_PIXELS = 4_000_000_000  # of all the layers in one file
_PIXELS_PER_BYTE = 260  # more than deflate can pack of RGBA, so a file that Inkdesk wrote is always within it

_lifting = threading.Lock()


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
    """A flat picture of which only the header has been read. Unlike `Image.open`, it takes any size."""
    found = by_content(file)
    try:
        return resolve_name(found.pillow_class)(file)
    except SyntaxError as error:
        rare = ", or of a rare kind such as floating-point colour; save it as a PNG" * (found.name == "TIFF")
        raise UnreadableError(f"this {found.name} is damaged{rare}") from error


def decode(file: IO[bytes], at_least: int | None = None, frame: int = 0) -> Image.Image:
    """A flat picture in 8-bit sRGB.

    Pillow's limits on pixels and on a PNG's text are below what scanners and Photoshop write. They belong to
    the calling program, so they are lifted only for a file that needs it, and only while it is read.
    """

    def decoded() -> Image.Image:
        image = identify(file)
        if frame:
            image.seek(frame)
        check_size(*image.size)
        if image.format in ("TIFF", "GIF") and 0 < (Image.MAX_IMAGE_PIXELS or 0) < image.width * image.height:
            raise Image.DecompressionBombError  # loading it would warn
        if at_least:
            image.draft(None, (at_least, at_least))
        if image.format in ("HEIF", "AVIF") and not image.info.get("icc_profile"):
            image.load()
            image.info["icc_profile"] = nclx_profile(image, file)
        return to_srgb8(image)

    try:
        return decoded()
    except (Image.DecompressionBombError, ValueError):
        with _lifting:
            limits = Image.MAX_IMAGE_PIXELS, PngImagePlugin.MAX_TEXT_CHUNK
            Image.MAX_IMAGE_PIXELS, PngImagePlugin.MAX_TEXT_CHUNK = MAX_PIXELS, PngImagePlugin.MAX_TEXT_MEMORY
            try:
                return decoded()
            finally:
                Image.MAX_IMAGE_PIXELS, PngImagePlugin.MAX_TEXT_CHUNK = limits


def check_layer_sizes(sizes: Iterable[tuple[int, int]], file_size: int = 0) -> None:
    """Refuses layers that are too large, or together far larger than a file of that size could need."""
    total = 0
    for width, height in sizes:
        check_size(max(width, 1), max(height, 1))
        total += width * height
    if total > max(MAX_LAYER_PIXELS, file_size * _PIXELS_PER_BYTE):
        raise InkdeskError(
            f"its layers together are over the limit of {MAX_LAYER_PIXELS // 10**9} gigapixels"
        )


def _why_unreadable(error: Exception) -> str:
    if isinstance(error, RecursionError):
        error = InkdeskError(TOO_DEEP)
    if isinstance(error, InkdeskError | UnreadableError) or (isinstance(error, OSError) and error.errno):
        return cause_of(error)
    if isinstance(error, Image.DecompressionBombError):
        return f"it is over the limit of {MAX_PIXELS // 10**6} megapixels"
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    return f"the file is damaged or incomplete ({cause_of(error)})"
