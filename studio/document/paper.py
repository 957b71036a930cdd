"""The white sheet at the bottom of a drawing."""

from dataclasses import replace

from studio.document.layers import Group, Layer, PaintLayer
from studio.document.model import Document


def paper(document: Document) -> Layer | None:
    """The bottom layer, if it is a plain white sheet the size of the canvas."""
    bottom = document.layers[0]
    plain = len(document.layers) > 1 and isinstance(bottom, PaintLayer)
    return bottom if plain and bottom.tiles.white_rect == document.rect else None


def on_paper(document: Document) -> Document:
    """With a white sheet at the bottom, so that hiding a scan does not leave the lines on nothing."""
    return replace(
        document, layers=(Document.blank(document.width, document.height).layers[0], *document.layers)
    )


def is_blank(document: Document) -> bool:
    """Whether it is one empty layer on paper."""
    top = document.layers[-1]
    return (
        len(document.layers) == 2
        and not (top.tiles or isinstance(top, Group))
        and paper(document) is not None
    )
