"""Krita's own files, by way of the flattened picture that Krita stores in each."""

from typing import IO

from PIL import Image

from studio.document import Document
from studio.errors import InkdeskError
from studio.files.archive import Archive
from studio.files.decoding import decode
from studio.files.importing import Losses, from_picture


def read_drawing(file: IO[bytes], name: str, losses: Losses) -> Document:
    losses.add("Krita's layers are flattened into one. To keep them, save as OpenRaster (.ora) in Krita.")
    return from_picture(name, read_picture(file))


def read_picture(file: IO[bytes], at_least: int | None = None) -> Image.Image:
    archive = Archive(file)
    header = archive.xml("maindoc.xml").find("{*}IMAGE")
    if "mergedimage.png" not in archive:
        raise InkdeskError("Krita stored no flattened picture in it; save it there as .kra or .ora")
    image = decode(archive.open("mergedimage.png"))
    if header is not None and "x-res" in header.attrib:
        dpi = float(header.attrib["x-res"].replace(",", "."))
        image.info["dpi"] = (dpi, dpi)
    return image
