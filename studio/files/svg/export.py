"""A drawing's ink layers as one SVG."""

import os
from collections.abc import Iterable
from dataclasses import replace

from studio.document import Document, InkLayer, Layer, Selection
from studio.document.ink import Ink
from studio.document.ink.areas import cut, selected_area
from studio.document.paper import paper
from studio.errors import InkdeskError
from studio.files.atomic import write_atomically
from studio.files.svg.writer import svg_text


def visible_ink(layers: Iterable[Layer]) -> Ink:
    """Of the ink layers among these and inside them, with their masks and opacity applied."""
    ink = Ink()
    for layer in filter(lambda it: it.visible and it.opacity, layers):
        own = layer.ink if isinstance(layer, InkLayer) else visible_ink(layer.children)
        if own and (mask := layer.enabled_mask):
            own = cut(own, selected_area(Selection(own.bounds, mask.read(own.bounds))), inside=True)
        ink += (
            own
            if layer.opacity == 1
            else Ink(replace(it, opacity=it.opacity * layer.opacity) for it in own.items)
        )
    return ink


def write_svg(document: Document, path: str | os.PathLike[str]) -> None:
    if not any(isinstance(layer, InkLayer) for layer in document.walk(visible_only=True)):
        raise InkdeskError(
            f"Cannot save {path}: no ink layer is in view. Use Layer > Convert to Ink Layer first."
        )
    size = document.width, document.height
    write_atomically(path, svg_text(visible_ink(document.layers), size, (document.dpi, document.dpi)))


def svg_losses(document: Document) -> list[str]:
    """What `write_svg` leaves out, as sentences."""
    shown = [
        layer for layer in document.walk(visible_only=True) if layer.tiles and layer is not paper(document)
    ]
    inks = [layer for layer in shown if isinstance(layer, InkLayer)]
    losses = {
        "Layers of pixels are left out.": len(inks) < len(shown),
        "Clipping and blend modes are left out.": any(it.clipped or it.blend != "normal" for it in inks),
    }
    return [sentence for sentence, applies in losses.items() if applies]
