"""The pages of a TIFF."""

import io
from collections.abc import Iterable, Iterator
from itertools import count, islice
from typing import IO

from PIL import ExifTags, Image, TiffImagePlugin

from studio.files.decoding import decode, identify

_NOT_A_PAGE = 0b101  # the bits of NewSubfileType that mark a thumbnail and a mask


def count_pages(file: IO[bytes]) -> int:
    return max(len(list(_frames(file))), 1)


def read_page(file: IO[bytes], index: int) -> Image.Image:
    return decode(file, frame=next(islice(_frames(file), index, None), 0))


def join_pages(files: Iterable[bytes]) -> bytes:
    output = io.BytesIO()
    writer = TiffImagePlugin.AppendingTiffWriter(output)
    for content in files:
        writer.write(content)
        writer.newFrame()
    return output.getvalue()


def _frames(file: IO[bytes]) -> Iterator[int]:
    """A frame that can't be read counts as a last page, so that its loss is reported."""
    image = identify(file)
    for number in count():
        try:
            image.seek(number)
        except EOFError:
            return
        except Exception:
            yield number
            return
        if not getattr(image, "tag_v2", {}).get(ExifTags.Base.NewSubfileType, 0) & _NOT_A_PAGE:
            yield number
