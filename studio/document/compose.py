"""Flattens a stack of layers into pixels."""

from collections.abc import Iterator, Sequence

import numpy as np

from studio.document.blend import PASS_THROUGH, atop, faded, masked, over, scaled
from studio.document.geometry import Rect
from studio.document.layers import Group, Layer, clip_runs
from studio.document.mask import Mask
from studio.document.model import Document
from studio.document.tiles import TILE, Pixels, tile_keys, tile_rect


def shown_runs(layers: Sequence[Layer]) -> Iterator[tuple[Layer, list[Layer]]]:
    """Each visible base layer, with the visible layers that are clipped to it."""
    for base, *clipped in clip_runs(layers):
        if base.visible:
            yield base, [layer for layer in clipped if layer.visible]


def _content(layer: Layer, rect: Rect) -> Pixels | None:
    pixels = compose(layer.children, rect) if isinstance(layer, Group) else layer.tiles.peek(rect)
    mask = layer.enabled_mask
    return mask.applied_to(pixels, rect) if mask and pixels is not None else pixels


def _passed_through(group: Layer, rect: Rect, back: Pixels) -> Pixels:
    """`back` with the group's layers blended onto it one by one, faded by the group's opacity and mask."""
    through, mask = compose(group.children, rect, back), group.enabled_mask
    if through is None or through is back:
        return back
    if group.opacity == 1 and not mask:
        return through
    return faded(back, through, scaled((mask or Mask()).read(rect), round(group.opacity * 255)))


def compose(layers: Sequence[Layer], rect: Rect, back: Pixels | None = None) -> Pixels | None:
    """H x W x 4 pixels of one small block, or None if it is clear. They are not to be written to."""
    for base, clipped in shown_runs(layers):
        if base.blend == PASS_THROUGH and back is not None and not clipped:
            back = _passed_through(base, rect, back)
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
    """H x W x 4 pixels of a layer or group through its mask, before its own opacity and blend mode."""
    pixels = flatten_layers(layer.children, rect) if layer.children else layer.tiles.read(rect)
    return layer.enabled_mask.applied_to(pixels, rect) if layer.enabled_mask else pixels


def flatten(document: Document, rect: Rect | None = None, on_white: bool = False) -> Pixels:
    """The drawing as it looks, whole or in part: H x W x 4, straight alpha."""
    return flatten_layers(document.layers, document.rect if rect is None else rect, on_white)


def flatten_selected(document: Document) -> Pixels:
    """All that is visible inside the selection, or else on the canvas. It covers `selected_rect`."""
    selection, rect = document.selection, document.selected_rect
    pixels = flatten(document, rect)
    return masked(pixels, selection.read(rect)) if selection else pixels
