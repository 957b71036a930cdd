"""The strokes that can still be seen, and their three order layers (Yu et al. 2019)."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from studio.document.geometry import Rect
from studio.document.layers import Layer
from studio.document.model import Document
from studio.document.selection import Selection
from studio.document.strokes import PRESSURE, Stroke, arc_lengths
from studio.document.tiles import TILE, Tiles

Path = NDArray[np.float64]  # N x 2: x, y
_ERASER_MAP = 1024  # longest side of the map of where erasers went


def _on_ink(tiles: Tiles, points: Path) -> NDArray[np.bool_]:
    cells, inside = np.divmod(np.floor(points).astype(int), TILE)
    found = np.zeros(len(points), bool)
    for key in set(map(tuple, cells.tolist())) & tiles.grid.keys():
        here = (cells == key).all(axis=1)
        found[here] = tiles.grid[key][inside[here, 1], inside[here, 0], 3] > 0
    return found


def as_painted(stroke: Stroke, layer: Layer, selection: Selection | None) -> list[Stroke]:
    """The parts of a new stroke that the selection and the layer's alpha lock let through."""
    keep = selection.contains(stroke.points) if selection else np.ones(len(stroke.samples), bool)
    if layer.alpha_lock:
        keep &= _on_ink(layer.tiles, stroke.points) & (stroke.brush.kind != "eraser")
    return stroke.pieces(keep)


def _surviving(layer: Layer, canvas: Rect) -> Iterator[Stroke]:
    """Newest first. Pixels alone can't tell an erased stroke from one drawn there later."""
    scale = min(_ERASER_MAP / max(canvas.width, canvas.height), 1)
    size = math.ceil(canvas.width * scale), math.ceil(canvas.height * scale)
    erasers = Image.new("1", size)
    pen = ImageDraw.Draw(erasers)
    erased: NDArray[np.bool_] | None = None
    for stroke in reversed(layer.strokes):
        points = stroke.points * scale
        if stroke.brush.kind != "eraser":
            erased = np.asarray(erasers) if erased is None else erased
            x, y = points.astype(int).clip(0, np.subtract(size, 1)).T
            keep = _on_ink(layer.tiles, stroke.points) & ~erased[y, x]
            yield from reversed(stroke.pieces(keep))
        elif stroke.brush.opacity > 0.9 and stroke.brush.hardness >= 0.5:
            pressure = np.median(stroke.samples[:, PRESSURE])
            width = round(stroke.brush.size * scale * (0.5 + 0.5 * pressure))
            pen.line(points.ravel().tolist(), 1, max(width, 1), "curve")
            erased = None


def visible_strokes(document: Document, layers: Iterable[Layer] | None = None) -> list[Stroke]:
    """What is left of the strokes on the visible layers, or on `layers`, in drawing order.

    A stroke that an eraser cut comes back as its pieces.
    """
    chosen = document.walk(visible_only=True) if layers is None else layers
    strokes = [
        stroke
        for layer in chosen
        if layer.strokes
        for stroke in reversed(list(_surviving(layer, document.rect)))
    ]
    return sorted(strokes, key=lambda stroke: stroke.start)


def _first_part(paths: Sequence[Path], fraction: float) -> list[Path]:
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
