"""Keeps a layer's strokes true to its pixels, and gives their three order layers (Yu et al. 2019)."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

import numpy as np
from numpy.typing import NDArray

from studio.document.blend import masked
from studio.document.brush import paint_stroke
from studio.document.geometry import Rect
from studio.document.layers import Layer, PaintLayer
from studio.document.mask import Mask
from studio.document.model import Document
from studio.document.selection import Selection
from studio.document.strokes import Stroke, arc_lengths
from studio.document.tiles import Tiles, tile_rect

ERASED_ALPHA = 8  # of 255: where an eraser leaves less, the stroke is gone
WHITE_OUT_LEVEL = 245  # paint that is this light in every channel is taken for a correction

Path = NDArray[np.float64]  # N x 2: x, y


def with_stroke(layer: PaintLayer, stroke: Stroke, tiles: Tiles, selection: Selection | None) -> PaintLayer:
    """The layer after a stroke that turned its pixels into `tiles`.

    Only the parts that the selection and alpha lock let through are recorded. An eraser is not: it cuts
    the strokes that it erased, so that neither a file nor a replay holds them. So does white paint.
    """
    if stroke.brush.kind == "eraser":
        strokes = tuple(not_erased(layer.strokes, layer.tiles, tiles))
        return replace(layer, tiles=tiles, strokes=strokes, data=layer.data if tiles else {})
    if min(stroke.brush.color) >= WHITE_OUT_LEVEL and not layer.alpha_lock:
        reach = stroke.bounds.grown(math.ceil(stroke.brush.size))
        white = paint_stroke(Tiles(), stroke, reach, selection)
        covered = {
            key: masked(layer.tiles.read(tile_rect(key)), 255 - it[..., 3]) for key, it in white.grid.items()
        }
        layer = replace(
            layer, strokes=tuple(not_erased(layer.strokes, layer.tiles, layer.tiles.with_tiles(covered)))
        )
    keep = selection.contains(stroke.points) if selection else np.ones(len(stroke.samples), bool)
    if layer.alpha_lock:
        keep &= layer.tiles.alpha_at(stroke.points) > 0
    return replace(layer, tiles=tiles, strokes=(*layer.strokes, *stroke.pieces(keep)))


def not_erased(strokes: Sequence[Stroke], old: Tiles, tiles: Tiles) -> Iterator[Stroke]:
    """The pieces of strokes that are left when `old` pixels have become `tiles`."""
    changed = reduce(or_, map(tile_rect, tiles.differing(old)), Rect())
    for stroke in strokes:
        if stroke.bounds & changed:
            before = old.alpha_at(stroke.points)
            if (gone := tiles.alpha_at(stroke.points) < before.clip(max=ERASED_ALPHA)).any():
                yield from (
                    it for it in stroke.pieces(~gone) if tiles.alpha_at(it.points).max() >= ERASED_ALPHA
                )
                continue
        yield stroke


def _shown_strokes(layers: Sequence[Layer], outer: Sequence[Mask] = ()) -> Iterator[Stroke]:
    for layer in filter(lambda it: it.visible, layers):
        masks = [*outer, layer.enabled_mask] if layer.enabled_mask else outer
        yield from _shown_strokes(layer.children, masks)
        for stroke in layer.strokes:
            keep = layer.tiles.alpha_at(stroke.points) > 0
            for mask in masks:
                keep &= mask.tiles.alpha_at(stroke.points) ^ mask.background > 0
            yield from stroke.pieces(keep)


def visible_strokes(document: Document) -> list[Stroke]:
    """The pieces of strokes that show, on visible layers and through masks, in drawing order."""
    return sorted(_shown_strokes(document.layers), key=lambda stroke: stroke.start)


def _first_part(paths: Sequence[Path], fraction: float) -> list[Path]:
    """The paths up to a fraction of their whole length."""
    arcs = [arc_lengths(path) for path in paths]
    left = fraction * sum(arc[-1] for arc in arcs)
    kept: list[Path] = []
    for path, arc in zip(paths, arcs, strict=True):
        if arc[-1] > left:
            tip = [np.interp(left, arc, path[:, axis]) for axis in (0, 1)]
            return [*kept, np.vstack([path[arc < left], tip])]
        kept.append(path)
        left -= arc[-1]
    return kept


def order_layers(paths: Sequence[Path]) -> tuple[list[Path], list[Path], list[Path]]:
    """The first m, the first 2m and all N paths, with m = ceil(N / 3).

    Fewer than three paths are cut at a third and two thirds of their length instead.
    """
    if len(paths) < 3:
        return _first_part(paths, 1 / 3), _first_part(paths, 2 / 3), list(paths)
    third = math.ceil(len(paths) / 3)
    return list(paths[:third]), list(paths[: 2 * third]), list(paths)
