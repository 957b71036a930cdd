"""Keeps an ink layer's tiles up to date, by drawing again only where an edit changed a chord."""

from collections.abc import Iterator
from functools import reduce
from operator import or_

import numpy as np

from studio.document.geometry import Rect, check_size
from studio.document.ink.model import Ink, Line, pack
from studio.document.ink.raster import BLOCK, render
from studio.document.tiles import TILE, Key, Pixels, Tiles, tile_keys, tile_rect
from studio.imaging.chains import ragged

CELL = 2 * TILE  # changes within one such square are drawn together
MANY = 300  # changed items, past which they are not compared chord by chord
_MIX = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)  # xxHash's primes


def redrawn_tiles(tiles: Tiles, old: Ink, new: Ink) -> Tiles:
    """`tiles` show `old`; the result shows `new`, and shares every tile that looks the same."""
    gone, added = old.take(old.missing_from(new)), new.take(new.missing_from(old))
    check_size(max(added.bounds.width, 1), max(added.bounds.height, 1))
    if len(added) == len(new) and len(gone) != len(added):
        tiles, gone = Tiles(), Ink()
    if 0 < len(gone) + len(added) <= MANY:
        rects = list(_gathered(_changed_boxes(gone, added), CELL))
        around = reduce(or_, rects, Rect())
        rects = [around] if 0 < around.width * around.height <= CELL**2 else rects
    else:
        rects = list(_gathered(np.vstack([gone.boxes, added.boxes]), BLOCK))
    for rect in rects:
        pixels = render(new, rect)
        changed: dict[Key, Pixels] = {}
        for key in tile_keys(rect):
            whole = tile_rect(key)
            part = whole & rect
            changed[key] = tiles.read(whole)
            changed[key][part.within(whole)] = pixels[part.within(rect)]
        tiles = tiles.with_tiles(changed)
    return tiles


def _changed_boxes(gone: Ink, added: Ink) -> np.ndarray:
    """Boxes around the chords that only one of the two has; around all, if lines were joined or removed."""
    chords = [_chords(ink) for ink in (gone, added) if ink]
    unchanged = np.empty(0, np.uint64)
    if 0 < len(gone) <= len(added):
        names, counts = np.unique(np.concatenate([own[0] for own in chords]), return_counts=True)
        unchanged = np.intersect1d(np.intersect1d(chords[0][0], chords[1][0]), names[counts == 2])
    lines, shapes = [], []
    for own, boxes, in_shape in chords:
        changed = ~np.isin(own, unchanged)
        lines.append(boxes[changed & ~in_shape])
        shapes.append(boxes[changed & in_shape])
    if len(edges := np.concatenate(shapes)):  # a shape also changes between its old edge and its new one
        lines.append(np.array([[*edges[:, :2].min(0), *edges[:, 2:].max(0)]]))
    return np.concatenate(lines)


def _chords(ink: Ink) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Per sample: a hash of it, its neighbours and its style; its chords' box; whether a shape owns it."""
    samples, sizes, owners = pack(ink.items)
    path, position = ragged(sizes)
    here = np.arange(len(samples))
    trios = np.stack([here - (position > 0), here, here + (position < sizes[path] - 1)])
    names = (samples.view(np.uint32) * _MIX).sum(1)
    styles = np.array([hash((item.color, item.opacity)) for item in ink.items]).view(np.uint64)
    names = (names[trios].T * _MIX[::-1]).sum(1) ^ styles[owners[path]]
    points, radii = samples[trios, :2], samples[trios, 2:] / 2
    boxes = np.hstack([(points - radii).min(0), (points + radii).max(0)])
    return names, boxes, np.array([not isinstance(item, Line) for item in ink.items])[owners[path]]


def _gathered(boxes: np.ndarray, side: int) -> Iterator[Rect]:
    """For each square of a grid, one rectangle around the parts of N x 4 boxes in it."""
    boxes = np.floor(boxes).astype(int) + (-1, -1, 2, 2)
    first, spans = boxes[:, :2] // side, (boxes[:, 2:] - 1) // side - boxes[:, :2] // side + 1
    box, number = ragged(spans.prod(1))
    cells = first[box] + np.stack(np.divmod(number, spans[box, 1]), 1)
    names, cell = np.unique(cells[:, 0] * 2**32 + cells[:, 1], return_inverse=True)
    low, high = np.full((len(names), 2), 2**62), np.full((len(names), 2), -(2**62))
    np.minimum.at(low, cell, np.maximum(boxes[box, :2], cells * side))
    np.maximum.at(high, cell, np.minimum(boxes[box, 2:], (cells + 1) * side))
    return (Rect.around(*corners) for corners in np.hstack([low, high]).tolist())
