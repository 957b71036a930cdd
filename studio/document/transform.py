"""Moves, scales, turns and clears layers, the selected part of them, or the whole canvas."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from studio.document.arrange import editable, paintable
from studio.document.blend import Color
from studio.document.geometry import Rect, check_size
from studio.document.layers import Group, Layer, PaintLayer, walk
from studio.document.model import WHITE, Document
from studio.document.paper import paper
from studio.document.selection import Selection
from studio.document.tiles import Tiles
from studio.document.warp import Matrix, warped


def each_layer(layer: Layer, change: Callable[[Layer], Layer], spare_locked: bool = True) -> Layer:
    """With `change` applied to a layer and to all inside it. A lock covers all that is inside its group."""
    if spare_locked and layer.locked:
        return layer
    if isinstance(layer, Group):
        layer = replace(layer, children=tuple(each_layer(it, change, spare_locked) for it in layer.children))
    return change(layer)


def _warped(layer: Layer, matrix: Matrix) -> Layer:
    """One layer's content, mask and assistants' data, all through the matrix."""
    mask = layer.mask and replace(layer.mask, tiles=warped(layer.mask.tiles, matrix))
    data = {name: it.transformed(matrix) for name, it in layer.data.items()}
    return replace(layer.warped(matrix), mask=mask, data=data)


def layer_warped(layer: Layer, matrix: Matrix) -> Layer:
    """A layer or group put through a 2 x 3 affine matrix with its masks and data, whatever is locked."""
    if np.array_equal(matrix, np.eye(2, 3)):
        return layer
    return each_layer(layer, lambda it: _warped(it, matrix), spare_locked=False)


def _part(layer: Layer, selection: Selection | None, inside: bool) -> Layer:
    """The selected part of one layer, or the rest. No selection selects everything."""
    if selection:
        data = {
            name: replace(it, strokes=selection.cut(it.strokes, inside)) for name, it in layer.data.items()
        }
        layer = layer.cut(selection, inside)
        return replace(layer, data=data if layer.bounds else {})
    if inside:
        return layer
    if isinstance(layer, PaintLayer):
        return replace(layer, tiles=Tiles(), strokes=(), data={})
    return replace(layer, data={}) if isinstance(layer, Group) else layer.converted(type(layer), data={})


def _part_warped(layer: Layer, selection: Selection, matrix: Matrix) -> Layer:
    """One layer with its selected part, and that of its mask, put through the matrix."""

    def shifted(content: Layer) -> Layer:
        return content.cut(selection, False).joined(content.cut(selection, True).warped(matrix))

    mask = layer.mask and replace(layer.mask, tiles=shifted(PaintLayer("", layer.mask.tiles)).tiles)
    data = {
        name: replace(it, strokes=shifted(PaintLayer("", strokes=it.strokes)).strokes)
        for name, it in layer.data.items()
    }
    return replace(shifted(layer), mask=mask, data=data)


def _is_inside(layer: Layer, selection: Selection) -> bool:
    """Whether all its pixels are selected, so that it moves as a whole."""
    if isinstance(layer, Group):
        return all(_is_inside(child, selection) for child in layer.children)
    return layer.bounds | selection.rect == selection.rect and not layer.cut(selection, inside=False).bounds


def _unlocked(layer: Layer) -> Layer:
    if isinstance(layer, Group):
        return replace(layer, children=tuple(child for child in layer.children if not child.locked))
    return layer


def cleared(document: Document) -> Document:
    """Without the selected part of the active layer or group."""
    rest = each_layer(editable(document), lambda it: _part(it, document.selection, inside=False))
    return document.spliced(rest.id, lambda _: [rest])


def lifted(document: Document) -> tuple[Document, Layer]:
    """The drawing without the selected part of the active layer or group, and that part."""
    part = each_layer(editable(document), lambda it: _part(_unlocked(it), document.selection, inside=True))
    return cleared(document), part


def transformed(document: Document, matrix: Matrix) -> Document:
    """With the selected part of the active layer or group, its strokes and the selection moved."""
    layer, selection = editable(document), document.selection
    partly = {it.id for it in walk([layer]) if selection and not _is_inside(it, selection)}
    layer = each_layer(
        layer,
        lambda it: (
            _part_warped(it, selection, matrix) if selection and it.id in partly else _warped(it, matrix)
        ),
    )
    document = document.spliced(layer.id, lambda _: [layer])
    if selection is None:
        return document
    as_pixels = np.broadcast_to(selection.mask[..., None], (*selection.mask.shape, 4))
    shape = warped(Tiles.from_array(as_pixels, *selection.rect[:2]), matrix)
    return replace(document, selection=Selection.of_mask(shape.read(shape.bounds)[..., 3], *shape.bounds[:2]))


def extent(document: Document) -> Rect:
    """The box that a transform would take hold of."""
    return document.selection.rect if document.selection else document.active.bounds


def flipped(document: Document, horizontal: bool) -> Document:
    """The selection, or else the active layer, mirrored about its own middle."""
    box = extent(document)
    across = [[-1.0, 0, box.x + box.right], [0, 1, 0]]
    return transformed(
        document, np.array(across if horizontal else [[1.0, 0, 0], [0, -1, box.y + box.bottom]])
    )


def color_filled(document: Document, color: Color) -> Document:
    """With the selection, or else the whole canvas, of the active layer in one colour."""
    layer, rect = paintable(document), document.selected_rect
    if not (area := Selection.of_rect(rect)):
        return document
    area = Selection(rect, document.selection.read(rect)) if document.selection else area
    strokes = layer.strokes if layer.alpha_lock else area.cut(layer.strokes, inside=False)
    return document.with_layer(
        layer.id, tiles=area.painted_on(layer.tiles, color, layer.alpha_lock), strokes=strokes
    )


def trimmed(document: Document) -> Document:
    """Without what lies outside the canvas, on locked layers too."""
    canvas = Selection.of_rect(document.rect)
    layers = (
        each_layer(layer, lambda it: _part(it, canvas, True), spare_locked=False) for layer in document.layers
    )
    return replace(document, layers=tuple(layers))


def _on_new_canvas(document: Document, width: int, height: int, matrix: Matrix) -> Document:
    """With every layer put through the matrix, but for the paper, which covers the new canvas."""
    check_size(width, height)
    sheet = paper(document)
    bare = document.with_layer(sheet.id, tiles=Tiles()) if sheet else document
    layers = tuple(layer_warped(layer, matrix) for layer in bare.layers)
    document = replace(document, width=width, height=height, layers=layers, selection=None)
    return document.with_layer(sheet.id, tiles=Tiles.filled(document.rect, WHITE)) if sheet else document


def reframed(document: Document, rect: Rect) -> Document:
    """With `rect` as its canvas. Pixels outside are kept, and come back if the canvas grows again."""
    shift = np.array([[1.0, 0, -rect.x], [0, 1, -rect.y]])
    return _on_new_canvas(document, rect.width, rect.height, shift)


def rescaled(document: Document, width: int, height: int) -> Document:
    """The whole drawing resampled to a new size, with its strokes and curves."""
    scale = np.array([[width / document.width, 0, 0], [0, height / document.height, 0]])
    return _on_new_canvas(document, width, height, scale)


def canvas_rotated(document: Document, clockwise: bool) -> Document:
    """The whole drawing, turned by 90 degrees."""
    turn = [[0.0, -1, document.height], [1, 0, 0]] if clockwise else [[0.0, 1, 0], [-1, 0, document.width]]
    return _on_new_canvas(document, document.height, document.width, np.array(turn))
