"""Moves, scales, turns and clears layers, the selected part of them, or the whole canvas."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from studio.document.arrange import editable
from studio.document.blend import Color, inked, masked, over
from studio.document.geometry import Rect, check_size
from studio.document.model import WHITE, Document, Layer
from studio.document.paper import paper
from studio.document.selection import Selection
from studio.document.tiles import Pixels, Tiles, tile_keys, tile_rect
from studio.document.warp import Matrix, warped


def _warped(layer: Layer, matrix: Matrix) -> Layer:
    strokes, marks = (tuple(it.transformed(matrix) for it in part) for part in (layer.strokes, layer.marks))
    return replace(layer, tiles=warped(layer.tiles, matrix), strokes=strokes, marks=marks)


def _each(layer: Layer, change: Callable[[Layer], Layer]) -> Layer:
    if layer.children is None:
        return change(layer)
    return replace(layer, children=tuple(_each(child, change) for child in layer.children))


def _part(layer: Layer, selection: Selection | None, inside: bool) -> Layer:
    """The selected part of a layer, or the rest. No selection selects everything."""
    if selection is None:
        return layer if inside else replace(layer, tiles=Tiles(), strokes=(), marks=())
    tiles = layer.tiles.cropped(selection.rect) if inside else layer.tiles
    cut = {}
    for key in tiles.grid.keys() & tile_keys(selection.rect):
        mask, tile = selection.read(tile_rect(key)), tiles.grid[key]
        cut[key] = masked(tile, mask if inside else 255 - mask)
    strokes, marks = (
        tuple(piece for it in part for piece in it.pieces(selection.contains(it.points) == inside))
        for part in (layer.strokes, layer.marks)
    )
    return replace(layer, tiles=tiles.with_tiles(cut), strokes=strokes, marks=marks)


def lifted(document: Document) -> tuple[Document, Layer]:
    """The drawing without the selected part of the active layer or group, and that part."""
    layer, selection = editable(document, groups=True), document.selection
    rest = _each(layer, lambda leaf: leaf if leaf.locked else _part(leaf, selection, inside=False))
    part = _each(layer, lambda leaf: Layer("") if leaf.locked else _part(leaf, selection, inside=True))
    return document.spliced(layer.id, lambda _: [rest]), part


def transformed(document: Document, matrix: Matrix) -> Document:
    """With the selected part of the active layer or group, its strokes and the selection moved."""
    layer, selection = editable(document, groups=True), document.selection

    def change(leaf: Layer) -> Layer:
        if leaf.locked:
            return leaf
        rest, moved = _part(leaf, selection, inside=False), _warped(_part(leaf, selection, True), matrix)
        under = rest.tiles.grid
        laid = {key: over(under.get(key), tile) for key, tile in moved.tiles.grid.items()}
        strokes = sorted(rest.strokes + moved.strokes, key=lambda stroke: stroke.start)
        return replace(
            leaf, tiles=rest.tiles.with_tiles(laid), strokes=tuple(strokes), marks=rest.marks + moved.marks
        )

    document = document.spliced(layer.id, lambda _: [_each(layer, change)])
    if selection is None:
        return document
    as_pixels = np.broadcast_to(selection.mask[..., None], (*selection.mask.shape, 4))
    shape = warped(Tiles.from_array(as_pixels, *selection.rect[:2]), matrix)
    return replace(document, selection=Selection.of_mask(shape.read(shape.bounds)[..., 3], *shape.bounds[:2]))


def extent(document: Document) -> Rect:
    """The box that a transform would take hold of."""
    return document.selection.rect if document.selection else document.active.bounds


def flipped(document: Document, horizontal: bool) -> Document:
    box = extent(document)
    across = [[-1.0, 0, box.x + box.right], [0, 1, 0]]
    return transformed(
        document, np.array(across if horizontal else [[1.0, 0, 0], [0, -1, box.y + box.bottom]])
    )


def cleared(document: Document) -> Document:
    return lifted(document)[0]


def flooded(document: Document, color: Color) -> Document:
    """With the selection, or else the whole canvas, of the active layer in one colour."""
    layer = editable(document)
    selection = document.selection or Selection.of_rect(document.rect)
    assert selection

    def paint(pixels: Pixels, part: Rect) -> None:
        pixels[:] = inked(pixels, selection.read(part), color, layer.alpha_lock)

    return document.with_layer(layer.id, tiles=layer.tiles.edited(selection.rect & document.rect, paint))


def _on_new_canvas(document: Document, width: int, height: int, change: Callable[[Layer], Layer]) -> Document:
    check_size(width, height)
    sheet = paper(document)
    layers = tuple(
        replace(layer, tiles=Tiles.filled(Rect(0, 0, width, height), WHITE))
        if layer is sheet
        else _each(layer, change)
        for layer in document.layers
    )
    return replace(document, width=width, height=height, layers=layers, selection=None)


def reframed(document: Document, rect: Rect) -> Document:
    """With `rect` as its canvas. Pixels outside are kept, and come back if the canvas grows again."""
    shift = np.array([[1.0, 0, -rect.x], [0, 1, -rect.y]])
    change = (lambda layer: _warped(layer, shift)) if rect.x or rect.y else (lambda layer: layer)
    return _on_new_canvas(document, rect.width, rect.height, change)


def rescaled(document: Document, width: int, height: int) -> Document:
    scale = np.array([[width / document.width, 0, 0], [0, height / document.height, 0]])
    return _on_new_canvas(document, width, height, lambda layer: _warped(layer, scale))


def turned(document: Document, clockwise: bool) -> Document:
    """The whole drawing, by a quarter."""
    turn = [[0.0, -1, document.height], [1, 0, 0]] if clockwise else [[0.0, 1, 0], [-1, 0, document.width]]
    return _on_new_canvas(document, document.height, document.width, lambda it: _warped(it, np.array(turn)))
