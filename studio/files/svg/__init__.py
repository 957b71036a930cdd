"""Ink to and from SVG."""

import os
from typing import IO

from PIL import Image

from studio.document import Document, InkLayer, Rect
from studio.document.ink import render
from studio.files.decoding import reading
from studio.files.importing import SCREEN_DPI, Losses
from studio.files.svg.writer import svg_text

__all__ = ["open_svg_picture", "read_drawing", "read_picture", "svg_text"]


def read_drawing(file: IO[bytes], name: str, losses: Losses) -> Document:
    """A drawing of one ink layer."""
    from studio.files.svg.reader import read_page

    ink, size, dpi = read_page(file, losses)
    return Document(*size, (InkLayer(name, ink),), dpi or SCREEN_DPI)


def read_picture(file: IO[bytes], width: int | None = None) -> Image.Image:
    """RGBA, at the page's own size or drawn `width` pixels wide."""
    from studio.files.svg.reader import read_page

    ink, size, dpi = read_page(file, Losses(), width)
    image = Image.fromarray(render(ink, Rect(0, 0, *size)))
    image.info |= {"dpi": (dpi, dpi)} if dpi else {}
    return image


def open_svg_picture(path: str | os.PathLike[str], width: int) -> Image.Image:
    with reading(path) as file:
        return read_picture(file, width)
