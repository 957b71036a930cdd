"""The pages of a TIFF."""

import io
from collections.abc import Iterable
from typing import IO

from PIL import ExifTags, Image, ImageSequence, TiffImagePlugin

from studio.files.decoding import decode, identify

_NOT_A_PAGE = 0b101  # the bits of NewSubfileType that mark a thumbnail and a mask


def count_pages(file: IO[bytes]) -> int:
    return len(_frames(file))


def read_page(file: IO[bytes], index: int) -> Image.Image:
    return decode(file, frame=_frames(file)[index])


def join_pages(files: Iterable[bytes]) -> bytes:
    output = io.BytesIO()
    writer = TiffImagePlugin.AppendingTiffWriter(output)
    for content in files:
        writer.write(content)
        writer.newFrame()
    return output.getvalue()


def _frames(file: IO[bytes]) -> list[int]:
    frames = ImageSequence.Iterator(identify(file))
    kinds = [frame.getexif().get(ExifTags.Base.NewSubfileType, 0) for frame in frames]
    return [number for number, kind in enumerate(kinds) if not kind & _NOT_A_PAGE] or [0]
