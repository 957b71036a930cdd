"""Moves, scales, turns and clears layers, the selected part of them, or the whole canvas."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from studio.document.arrange import editable, paper
from studio.document.blend import Color, inked, over, scaled, with_alpha
from studio.document.geometry import Rect
from studio.document.model import WHITE, Document, Layer
from studio.document.selection import Selection
from studio.document.strokes import Stroke
from studio.document.tiles import Pixels, Tiles, tile_keys, tile_rect
from studio.errors import InkdeskError

Matrix = NDArray[np.float64]  # 2 x 3, from old canvas positions to new ones
MAX_PIXELS = 200_000_000


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InkdeskError(
            f"{width} × {height} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels."
        )


def _is_exact(matrix: Matrix) -> bool:
    """Whether it only reorders pixels: whole shifts, flips and quarter turns."""
    linear = matrix[:, :2]
    return bool(np.allclose(matrix, matrix.round(), 0, 1e-6) and np.allclose(linear @ linear.T, np.eye(2)))


def _warp(pixels: Pixels, rect: Rect, matrix: Matrix) -> tuple[Pixels, Rect]:
    """The pixels that cover `rect`, and the rectangle that they cover afterwards."""
    import cv2

    exact = _is_exact(matrix)
    matrix = matrix.round() if exact else matrix
    linear, shift = matrix[:, :2], matrix[:, 2]
    corners = np.array([(x, y) for x in (rect.x, rect.right) for y in (rect.y, rect.bottom)])
    target = Rect.around_points(corners @ linear.T + shift).grown(0 if exact else 1)
    check_size(target.width, target.height)
    premultiply = pixels.ndim == 3 and not exact  # or the colour of clear pixels would bleed in
    if premultiply:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGBA2mRGBA)
    # Sampling alone skips pixels when it shrinks, and thin lines would break up.
    stretch = np.hypot(*linear)
    size = np.maximum(np.where(stretch < 0.9, stretch, 1) * rect[2:], 1).round().astype(int)
    pixels = cv2.resize(pixels, size.tolist(), interpolation=cv2.INTER_AREA)
    local = linear * (rect[2:] / size)
    offset = local @ (0.5, 0.5) + linear @ rect[:2] + shift - target[:2] - 0.5
    quality = cv2.INTER_NEAREST if exact else cv2.INTER_CUBIC
    pixels = cv2.warpAffine(pixels, np.column_stack([local, offset]), target[2:], flags=quality)
    return cv2.cvtColor(pixels, cv2.COLOR_mRGBA2RGBA) if premultiply else pixels, target


def _warped(layer: Layer, matrix: Matrix) -> Layer:
    tiles = layer.tiles
    if _is_exact(matrix) and np.allclose(matrix[:, :2], np.eye(2)):
        tiles = tiles.moved(*matrix[:, 2].round().astype(int).tolist())
    elif tiles:
        pixels, rect = _warp(tiles.read(tiles.bounds), tiles.bounds, matrix)
        tiles = Tiles.from_array(pixels, rect.x, rect.y)
    return replace(layer, tiles=tiles, strokes=tuple(stroke.transformed(matrix) for stroke in layer.strokes))


def _each(layer: Layer, change: Callable[[Layer], Layer]) -> Layer:
    if layer.children is None:
        return change(layer)
    return replace(layer, children=tuple(_each(child, change) for child in layer.children))


def _part(layer: Layer, selection: Selection | None, inside: bool) -> Layer:
    """The selected part of a layer, or the rest. No selection selects everything."""
    if selection is None:
        return layer if inside else replace(layer, tiles=Tiles(), strokes=())
    tiles = layer.tiles.cropped(selection.rect) if inside else layer.tiles
    cut = {}
    for key in tiles.grid.keys() & tile_keys(selection.rect):
        mask, tile = selection.read(tile_rect(key)), tiles.grid[key]
        cut[key] = with_alpha(tile, scaled(tile[..., 3], mask if inside else 255 - mask))
    strokes: list[Stroke] = []
    for stroke in layer.strokes:
        strokes += stroke.pieces(selection.contains(stroke.points) == inside)
    return replace(layer, tiles=tiles.with_tiles(cut), strokes=tuple(strokes))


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
        laid = {key: np.array(over(under.get(key), tile)) for key, tile in moved.tiles.grid.items()}
        strokes = sorted(rest.strokes + moved.strokes, key=lambda stroke: stroke.start)
        return replace(leaf, tiles=rest.tiles.with_tiles(laid), strokes=tuple(strokes))

    document = document.spliced(layer.id, lambda _: [_each(layer, change)])
    if selection is None:
        return document
    mask, rect = _warp(np.ascontiguousarray(selection.mask), selection.rect, matrix)
    return replace(document, selection=Selection.of_mask(mask, rect.x, rect.y))


def extent(document: Document) -> Rect:
    """The box that a transform would take hold of."""
    if document.selection:
        return document.selection.rect
    box = Rect()
    for layer in replace(document, layers=(document.active,)).walk():
        box |= layer.tiles.bounds
    return box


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
