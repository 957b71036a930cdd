"""Merges a layer into the one below, or a group into one layer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce

from studio.document.arrange import active_run, check_unlocked, editable, index_of
from studio.document.attachment import Attachment
from studio.document.blend import PASS_THROUGH, masked
from studio.document.compose import compose, own_pixels
from studio.document.layers import Group, Layer, PaintLayer, walk
from studio.document.model import Document
from studio.document.stroke_order import visible_strokes
from studio.document.strokes import Stroke
from studio.document.tiles import Tiles, tile_rect
from studio.errors import InkdeskError


def _gathered(into: Layer, layers: Iterable[Layer]) -> dict[str, Attachment]:
    """The assistants' data of `into`, with the strokes that they keep on any of `layers`."""
    data = dict(into.data)
    for layer in layers:
        for name, other in layer.data.items() if layer.id != into.id else ():
            if other.strokes and "/" not in name:  # with a slash, it belongs to one result
                kept = data.get(name, Attachment())
                data[name] = replace(kept, strokes=kept.strokes + other.strokes)
    return data


def _uncovered_strokes(layers: Sequence[Layer]) -> Iterator[Stroke]:
    """The visible strokes of `layers`, without those that lie wholly under an opaque layer among them."""
    covers: list[Tiles] = []
    for layer in reversed(layers):
        for stroke in visible_strokes(Document(1, 1, (layer,))):
            if not any(cover.alpha_at(stroke.points).min() == 255 for cover in covers):
                yield stroke
        if (layer.visible, layer.blend, layer.opacity, layer.enabled_mask) == (True, "normal", 1, None):
            covers.append(layer.tiles)


def _merged(layers: Sequence[Layer], into: Layer) -> Layer:
    """One layer that looks like `layers`, with the id and properties of `into`."""
    shown = list(walk(layers, visible_only=True))
    data, kind = _gathered(into, shown), type(layers[0]) if layers else Group
    plain = (
        (type(it), it.blend, it.opacity, it.clipped, it.mask) == (kind, "normal", 1, False, None)
        for it in shown
    )
    if shown and kind not in (PaintLayer, Group) and all(plain):  # curves stay curves
        return replace(reduce(kind.joined, shown), **replace(into, data=data).properties)
    keys = {key for layer in shown for key in layer.tiles.grid}
    blocks = ((key, compose(layers, tile_rect(key))) for key in keys)
    tiles = Tiles().with_tiles({key: block.copy() for key, block in blocks if block is not None})
    strokes = tuple(sorted(_uncovered_strokes(layers), key=lambda stroke: stroke.start))
    return into.converted(PaintLayer, tiles=tiles, strokes=strokes, alpha_lock=into.alpha_lock, data=data)


def _cut_to(layer: Layer, base: Layer) -> Layer:
    """With its clipping applied to its pixels."""
    cut = {
        key: masked(tile, own_pixels(base, tile_rect(key))[..., 3]) for key, tile in layer.tiles.grid.items()
    }
    opacity = layer.opacity * base.opacity * base.visible
    return layer.converted(PaintLayer, tiles=Tiles().with_tiles(cut), strokes=layer.strokes, opacity=opacity)


def merged_down(document: Document) -> Document:
    """The active layer merged into the one below; a group is merged into one layer."""
    top = editable(document)
    if isinstance(top, Group):
        check_unlocked(walk([top]))
        flat = replace(top, blend="normal") if top.blend == PASS_THROUGH else top
        return document.spliced(top.id, lambda _: [_merged(top.children, flat)])
    siblings = document.siblings(top.id)
    index = index_of(siblings, top.id)
    if index == 0:
        raise InkdeskError(f"There is no layer under “{top.name}” to merge it into.")
    below = replace(document, active_id=siblings[index - 1].id)
    if isinstance(lower := editable(below), Group):
        raise InkdeskError(f"“{lower.name}” is a group. Merge it into one layer first.")
    into = replace(lower, mask=None, reference=lower.reference and top.reference)
    if top.clipped and not lower.clipped:  # the base's opacity applies to both
        layer = _merged([replace(lower, opacity=1.0), top], into)
    else:
        if lower.clipped and not top.clipped and (base := active_run(below)[0]) is not lower:
            lower = _cut_to(lower, base)
        pair = [replace(lower, clipped=False), replace(top, clipped=False)]
        layer = _merged(pair, replace(into, opacity=1.0, clipped=top.clipped))
    merged = document.spliced(top.id, lambda _: ()).spliced(lower.id, lambda _: [layer])
    return replace(merged, active_id=layer.id)
