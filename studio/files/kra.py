"""Krita's own files, by way of the flattened picture that Krita stores in each."""

from PIL import Image

from studio.errors import InkdeskError
from studio.files.archive import Archive
from studio.files.decoding import decode

FLATTENED = "Krita's layers are flattened into one. To keep them, save as OpenRaster (.ora) in Krita."


def read_picture(archive: Archive) -> Image.Image:
    if "mergedimage.png" not in archive:
        raise InkdeskError("Krita stored no flattened picture in it; save it there as .kra or .ora")
    image = decode(archive.open("mergedimage.png"))
    header = archive.xml("maindoc.xml").find("{*}IMAGE")
    if header is not None and "x-res" in header.attrib:
        dpi = float(header.attrib["x-res"].replace(",", "."))
        image.info["dpi"] = (dpi, dpi)
    return image
