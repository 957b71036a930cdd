"""Merges a layer into the one below, or a group into one layer."""

from collections.abc import Sequence
from dataclasses import replace

from studio.document.arrange import active_run, editable, index_of
from studio.document.blend import PASS_THROUGH, masked
from studio.document.compose import compose, own_pixels
from studio.document.model import Document, Layer, walk
from studio.document.order import visible_strokes
from studio.document.tiles import Tiles, tile_rect
from studio.errors import InkdeskError


def _merged(layers: Sequence[Layer], into: Layer) -> Layer:
    shown = list(walk(layers, visible_only=True))
    keys = {key for layer in shown for key in layer.tiles.grid}
    blocks = ((key, compose(layers, tile_rect(key))) for key in keys)
    tiles = Tiles().with_tiles({key: block.copy() for key, block in blocks if block is not None})
    # An eraser acted on its own layer only, so it is settled before the strokes mix.
    extent = Document(max(tiles.bounds.right, 1), max(tiles.bounds.bottom, 1), tuple(layers))
    strokes, marks = visible_strokes(extent, shown), [mark for layer in shown for mark in layer.marks]
    return replace(into, tiles=tiles, strokes=tuple(strokes), marks=tuple(marks), children=None)


def _cut_to(layer: Layer, base: Layer) -> Layer:
    """With its clipping applied to its pixels."""
    shown = base.opacity * base.visible
    cut = {
        key: masked(tile, own_pixels(base, tile_rect(key))[..., 3]) for key, tile in layer.tiles.grid.items()
    }
    return replace(layer, tiles=Tiles().with_tiles(cut), opacity=layer.opacity * shown)


def merged_down(document: Document) -> Document:
    """The active layer merged into the one below; a group is merged into one layer."""
    top = editable(document, groups=True)
    if top.children is not None:
        flat = replace(top, blend="normal") if top.blend == PASS_THROUGH else top
        return document.spliced(top.id, lambda _: [_merged(top.children or (), flat)])
    siblings = document.siblings(top.id)
    index = index_of(siblings, top.id)
    if index == 0:
        raise InkdeskError(f"There is no layer under “{top.name}” to merge it into.")
    below = replace(document, active_id=siblings[index - 1].id)
    lower = editable(below)
    if top.clipped and not lower.clipped:  # the base's opacity applies to both
        layer = _merged([replace(lower, opacity=1.0), top], lower)
    else:
        if lower.clipped and not top.clipped and (base := active_run(below)[0]) is not lower:
            lower = _cut_to(lower, base)
        pair = [replace(lower, clipped=False), replace(top, clipped=False)]
        layer = _merged(pair, replace(lower, opacity=1.0, clipped=top.clipped))
    merged = document.spliced(top.id, lambda _: ()).spliced(lower.id, lambda _: [layer])
    return replace(merged, active_id=layer.id)
