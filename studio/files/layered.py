"""Tells layered files apart by their content, and hands each to its reader."""

from typing import IO

from PIL import Image

from studio.document import Document
from studio.errors import InkdeskError
from studio.files import kra
from studio.files.archive import Archive
from studio.files.importing import Losses, from_picture
from studio.files.ora import reader as ora

_PHOTOSHOP, _ZIP, _XML = b"8BPS", b"PK\x03\x04", b"<"


def is_layered(file: IO[bytes]) -> bool:
    return _signature(file) in (_PHOTOSHOP, _ZIP, _XML)


def read_picture(file: IO[bytes]) -> Image.Image:
    """As the program that saved it showed it, where that program stored a flattened picture."""
    if _signature(file) == _PHOTOSHOP:
        from studio.files.psd import reader as psd

        return psd.read_picture(file)
    if _signature(file) == _XML:
        from studio.files import svg

        return svg.read_picture(file)
    archive = _archive(file)
    return ora.read_picture(archive) if "stack.xml" in archive else kra.read_picture(archive)


def read_drawing(file: IO[bytes], name: str, losses: Losses) -> tuple[Document, bool]:
    """The drawing, and whether the file is OpenRaster. `name` is for a layer that has none."""
    if _signature(file) == _PHOTOSHOP:
        from studio.files.psd import reader as psd

        return psd.read_drawing(file, losses), False
    if _signature(file) == _XML:
        from studio.files import svg

        return svg.read_drawing(file, name, losses), False
    archive = _archive(file)
    if "stack.xml" in archive:
        return ora.read_drawing(archive, losses), True
    losses.add(kra.FLATTENED)
    return from_picture(name, kra.read_picture(archive)), False


def _archive(file: IO[bytes]) -> Archive:
    archive = Archive(file)
    if "stack.xml" not in archive and "maindoc.xml" not in archive:
        raise InkdeskError("it is a zip file, but not an OpenRaster or Krita drawing")
    return archive


def _signature(file: IO[bytes]) -> bytes:
    start = file.read(256)
    file.seek(0)
    is_xml = start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(_XML)  # after any byte order mark
    return _XML if is_xml else start[:4]
