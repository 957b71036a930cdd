"""Flattens a stack of layers into pixels."""

from collections.abc import Iterator, Sequence

import numpy as np

from studio.document.blend import PASS_THROUGH, atop, faded, masked, over
from studio.document.geometry import Rect
from studio.document.layers import Group, Layer, clip_runs
from studio.document.model import Document
from studio.document.tiles import TILE, Pixels, tile_keys, tile_rect


def shown_runs(layers: Sequence[Layer]) -> Iterator[tuple[Layer, list[Layer]]]:
    """Each visible base layer, with the visible layers that are clipped to it."""
    for base, *clipped in clip_runs(layers):
        if base.visible:
            yield base, [layer for layer in clipped if layer.visible]


def _content(layer: Layer, rect: Rect) -> Pixels | None:
    return compose(layer.children, rect) if isinstance(layer, Group) else layer.tiles.peek(rect)


def compose(layers: Sequence[Layer], rect: Rect, back: Pixels | None = None) -> Pixels | None:
    """One small block, None where it is clear. The result is not to be written to."""
    for base, clipped in shown_runs(layers):
        if base.blend == PASS_THROUGH and back is not None and not clipped:
            through = compose(base.children, rect, back)
            if through is not None and through is not back:
                back = through if base.opacity == 1 else faded(back, through, base.opacity)
        elif (pixels := _content(base, rect)) is not None:
            for layer in clipped:
                if (top := _content(layer, rect)) is not None:
                    pixels = atop(pixels, top, layer.blend, layer.opacity)
            back = over(back, pixels, base.blend, base.opacity)
    return back


def flatten_layers(layers: Sequence[Layer], rect: Rect, on_white: bool = False) -> Pixels:
    """H x W x 4 pixels of the visible ones among `layers`, which are bottom first."""
    out = np.zeros((rect.height, rect.width, 4), np.uint8)
    small = rect.width * rect.height <= TILE * TILE
    for part in [rect] if small else (tile_rect(key) & rect for key in tile_keys(rect)):
        target = out[part.within(rect)]
        if on_white:
            target[:] = 255  # a tile at a time, since numpy holds the GIL while it fills
        if part and (pixels := compose(layers, part)) is not None:
            target[:] = over(target, pixels) if on_white else pixels
    return out


def own_pixels(layer: Layer, rect: Rect) -> Pixels:
    """What a layer or group holds, before its own opacity and blend mode."""
    return flatten_layers(layer.children, rect) if layer.children else layer.tiles.read(rect)


def flatten(document: Document, rect: Rect | None = None, on_white: bool = False) -> Pixels:
    """The drawing as it looks, whole or in part: H x W x 4, straight alpha."""
    return flatten_layers(document.layers, document.rect if rect is None else rect, on_white)


def flatten_selected(document: Document) -> Pixels:
    """All that is visible inside the selection, or else on the canvas. It covers `selected_rect`."""
    selection, rect = document.selection, document.selected_rect
    pixels = flatten(document, rect)
    return masked(pixels, selection.read(rect)) if selection else pixels
