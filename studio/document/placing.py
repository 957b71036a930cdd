"""Where a new picture or result goes: on the canvas, and among the layers."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from studio.document.arrange import active_run
from studio.document.geometry import Rect
from studio.document.layers import Layer, PaintLayer, new_id
from studio.document.model import Document
from studio.document.paper import is_blank, paper
from studio.document.stroke_order import visible_strokes
from studio.document.tiles import Pixels

Point = tuple[float, float]  # x, y on the canvas

# A picture's size, beside the largest at which all of it would fit the canvas.
SMALLEST, LARGEST = 0.3, 1.6
UNDERLAY_OPACITY = 0.35
MOST_PIXELS = 50_000_000  # of an enlargement that is wider than the canvas


def with_layers(
    document: Document, layers: Sequence[Layer], at: int | None = None, below: bool = False
) -> Document:
    """New layers, bottom first, above or `below` the layer `at` or the active one; a reference always below.

    They never go between a base and its clipped layers, where they would become the base of those, nor into
    a group that is hidden or locked. The last becomes active, unless it is a reference.
    """
    *groups, anchor = document.lineage(at or document.active.id)
    anchor = next((group for group in groups if group.locked or not group.visible), anchor)
    run = active_run(replace(document, active_id=anchor.id))
    below = (below or layers[-1].reference) and run[0] is not paper(document)  # that would hide them
    added = document.with_added(*layers, below=below, at=run[0 if below else -1].id)
    return replace(added, active_id=document.active.id) if layers[-1].reference else added


def sized_for(document: Document, size: tuple[int, int], dpi: float | None) -> Document:
    """A blank drawing takes the size of the first picture that is put on it."""
    if not is_blank(document):
        return document
    sheet = Document.blank(*size).layers[0]
    layers = replace(sheet, id=document.layers[0].id), *document.layers[1:]
    return replace(
        document, width=size[0], height=size[1], dpi=dpi or document.dpi, layers=layers, selection=None
    )


def frame_for(
    document: Document, size: tuple[int, int], at: tuple[int, int] | None, centre: Point | None = None
) -> Rect:
    """Where a picture goes: at its own corner, or else shrunk to fit and centred; or around `centre`."""
    if at and not centre:
        return Rect(*at, *size)
    scale = 1 if at else min(document.width / size[0], document.height / size[1], 1)
    width, height = (max(round(side * scale), 1) for side in size)
    x, y = centre or middle(document.rect)
    return Rect(math.floor(x - width / 2), math.floor(y - height / 2), width, height)


def picture_layer(name: str, pixels: Pixels, frame: Rect, layer_id: int | None = None) -> PaintLayer:
    """H x W x 4 pixels, resized to fill `frame`."""
    from studio.imaging.sizes import fit_rgba  # the window starts without OpenCV

    return PaintLayer.from_array(name, fit_rgba(pixels, frame[2:]), *frame[:2], id=layer_id or new_id())


def underlay(
    document: Document,
    name: str,
    pixels: Pixels,
    at: tuple[int, int] | None = None,
    subject: Sequence[float] | None = None,
) -> PaintLayer:
    """A faded reference to draw over: at its own corner, or else as `fit_to_sketch` places it."""
    frame = Rect(*at, *pixels.shape[1::-1]) if at else fit_to_sketch(document, pixels, subject)
    return replace(picture_layer(name, pixels, frame), opacity=UNDERLAY_OPACITY, reference=True)


def with_background(document: Document, name: str, pixels: Pixels) -> Document:
    """With a picture that covers the canvas, under all but the paper. What juts out is kept, if not huge.

    The active layer stays so, since what is added next belongs in front.
    """
    size, canvas = np.array(pixels.shape[1::-1]), np.array(document.rect[2:])
    scale = (canvas / size).max()
    if (scale * size).prod() > MOST_PIXELS:
        cut = ((size - canvas / scale) // 2).clip(0, (size - 1) // 2).astype(int)
        pixels, size = pixels[cut[1] : size[1] - cut[1], cut[0] : size[0] - cut[0]], canvas / scale
    covering = np.rint(scale * size).astype(int)
    layer = picture_layer(name, pixels, Rect(*((canvas - covering) // 2).tolist(), *covering.tolist()))
    placed = with_layers(document, [layer], document.layers[0].id, below=True)
    return placed if document.active is paper(document) else replace(placed, active_id=document.active.id)


def middle(rect: Rect) -> Point:
    return rect.x + rect.width / 2, rect.y + rect.height / 2


def fit_to_sketch(document: Document, pixels: Pixels, subject: Sequence[float] | None = None) -> Rect:
    """The frame for RGBA pixels in which their subject lies under the selection, or else the strokes.

    `subject` is left, top, right and bottom in 0..1; by default it is all that is not transparent.
    With nothing to lie under, the picture is fitted to the canvas.
    """
    size = np.array(pixels.shape[1::-1])
    whole = min(document.width / size[0], document.height / size[1])
    target = _sketched(document)
    if not target:
        target, box, scale = document.rect, Rect(0, 0, *size), whole
    else:
        box = (
            Rect.of_mask(pixels[..., 3] > 32) if subject is None else Rect.around(*np.tile(size, 2) * subject)
        )
        box = box or Rect(0, 0, *size)
        largest = min(LARGEST * whole, max(whole, math.sqrt(MOST_PIXELS / size.prod())))
        scale = np.clip(math.hypot(*target[2:]) / math.hypot(*box[2:]), SMALLEST * whole, largest)
    x, y = np.rint(middle(target) - np.multiply(scale, middle(box))).astype(int).tolist()
    return Rect(x, y, *np.maximum(np.rint(scale * size), 1).astype(int).tolist())


def _sketched(document: Document) -> Rect:
    if document.selection:
        return document.selected_rect
    points = [stroke.points for stroke in visible_strokes(document)]
    return Rect.around_points(np.concatenate(points)).grown(1) & document.rect if points else Rect()
