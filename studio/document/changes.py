"""Finds where two snapshots may look different, without comparing a pixel."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_

from studio.document.compose import shown_runs
from studio.document.geometry import Rect
from studio.document.layers import Group, Layer
from studio.document.model import Document
from studio.document.tiles import Key, Tiles, tile_keys, tile_rect

_Look = tuple[object, ...]


def _shown(layers: Sequence[Layer], outer: _Look = ()) -> Iterator[tuple[int, tuple[_Look, Tiles]]]:
    """Each layer that shows, with all that decides how it is blended. Its mask has the negative id."""
    for base, clipped in shown_runs(layers):
        for layer in (base, *clipped):
            mask = layer.enabled_mask
            look = (*outer, base.id, layer.blend, layer.opacity, mask.background if mask else 255)
            if mask:
                yield -layer.id, (look, mask.tiles)
            if not isinstance(layer, Group):
                yield layer.id, (look, layer.tiles)
            else:
                yield from _shown(layer.children, (*look, bool(clipped)))


def changed_tiles(old: Document, new: Document) -> set[Key]:
    """Column and row of each tile of `new` that may look different from `old`."""
    if old.rect != new.rect:
        return set(tile_keys(new.rect))
    if old.layers is new.layers:
        return set()
    before, after = dict(_shown(old.layers)), dict(_shown(new.layers))
    orders = zip((i for i in before if i in after), (i for i in after if i in before), strict=True)
    in_place = {was for was, now in orders if was == now}
    # A layer can keep its place while others cross it; those others mark the overlap.
    keys: set[Key] = set()
    for layer_id in before.keys() | after.keys():
        old_look, old_tiles = before.get(layer_id, ((), Tiles()))
        new_look, new_tiles = after.get(layer_id, ((), Tiles()))
        if layer_id in in_place and old_look == new_look:
            keys |= old_tiles.differing(new_tiles)
        else:
            keys |= old_tiles.grid.keys() | new_tiles.grid.keys()
    return {key for key in keys if tile_rect(key) & new.rect}


def changed_rect(old: Document, new: Document) -> Rect:
    """One rectangle around `changed_tiles`; empty if the two look the same."""
    return reduce(or_, map(tile_rect, changed_tiles(old, new)), Rect()) & new.rect
