"""A drawing as one picture, at a chosen size and quality."""

import os
from dataclasses import dataclass, replace

from PIL import Image

from studio.document import Document, InkLayer
from studio.document.geometry import check_size
from studio.document.paper import paper
from studio.document.transform import rescaled
from studio.files.atomic import write_atomically
from studio.files.formats import by_name
from studio.files.importing import to_picture
from studio.files.pictures import save_image
from studio.files.srgb import on_white


@dataclass(frozen=True)
class ExportOptions:
    size: tuple[int, int] | None = None  # pixels; by default the canvas's
    dpi: float | None = None  # by default the drawing's
    quality: int | None = None  # 1 to 100, in a format that has one
    transparent: bool | None = None  # True leaves the paper out, and False lays the drawing on white
    threshold: int | None = None  # makes it 1-bit: grey levels under this are black
    curves: bool = True  # ink layers stay curves in a PDF, unless it is 1-bit


def has_ink(document: Document) -> bool:
    return any(isinstance(layer, InkLayer) and layer.ink for layer in document.walk(visible_only=True))


def export_picture(document: Document, path: str | os.PathLike[str], options: ExportOptions) -> None:
    """Write atomically, in the format that the ending names."""
    found = by_name(path)
    if found and found.encode_curves and options.curves and options.threshold is None and has_ink(document):
        document = _rescaled(document, options.size or document.rect[2:])
        write_atomically(path, found.encode_curves(replace(document, dpi=options.dpi or document.dpi)))
    else:
        save_image(exported(document, options), path, options.quality)


def exported(document: Document, options: ExportOptions) -> Image.Image:
    """The picture that `export_picture` writes."""
    size = options.size or document.rect[2:]
    check_size(*size)
    if options.transparent and (sheet := paper(document)):
        document = document.with_layer(sheet.id, visible=False)
    if size[0] > document.width and has_ink(document):  # curves are drawn afresh, and stay sharp
        document = _rescaled(document, size)
    image = to_picture(document)
    if options.transparent is False or options.threshold is not None:
        image = on_white(image)
    if image.size != size:
        image = image.resize(size, Image.Resampling.LANCZOS, reducing_gap=3)
    if options.threshold is not None:
        image = image.convert("L").point([255 * (level >= options.threshold) for level in range(256)], "1")
    image.info["dpi"] = (options.dpi or document.dpi,) * 2
    return image


def _rescaled(document: Document, size: tuple[int, int]) -> Document:
    return document if size == document.rect[2:] else rescaled(document, *size)
