"""What the brushes, the eraser and the bucket do on an ink layer."""

from dataclasses import replace

import numpy as np

from studio.document.arrange import editable
from studio.document.brush import eraser_width, nib_width
from studio.document.fill import bucket_filled
from studio.document.geometry import Rect
from studio.document.ink import areas
from studio.document.ink.curves import spline, subdivided
from studio.document.ink.layer import InkLayer
from studio.document.ink.model import BLACK, Color, Ink, Line
from studio.document.layers import PaintLayer
from studio.document.model import Document
from studio.document.selection import Selection
from studio.document.strokes import PRESSURE, Stroke
from studio.document.tiles import Tiles

SHORTEST_STEP = 1.5  # pixels between the samples of a stroke that are kept
FIRST_WINDOW = 160  # pixels around a click in which an enclosed area is looked for first
GAP = 4  # pixels of a gap that a black does not run out through


def line_of(stroke: Stroke) -> Line:
    """The line that the ink brush paints along a stroke."""
    widths = stroke.brush.size * nib_width(stroke.samples[:, PRESSURE])
    samples = np.column_stack([stroke.points, widths])
    steps = np.append(0, np.linalg.norm(np.diff(samples, axis=0), axis=1).cumsum()) // SHORTEST_STEP
    kept = np.append(np.diff(steps[:-1], prepend=-1) > 0, True)
    return Line(subdivided(spline(samples[kept])), stroke.brush.color, stroke.brush.opacity)


def erased_along(ink: Ink, eraser: Stroke, selection: Selection | None) -> Ink:
    diameter = eraser.brush.size * eraser_width(float(np.median(eraser.samples[:, PRESSURE])))
    return areas.rubbed_out(
        ink, eraser.points, diameter, areas.selected_area(selection) if selection else None
    )


def with_ink_stroke(layer: InkLayer, stroke: Stroke, selection: Selection | None) -> InkLayer:
    """With a stroke as a new line or, if it is the eraser's, without what it covers."""
    if stroke.brush.kind == "eraser":
        return replace(layer, ink=erased_along(layer.ink, stroke, selection))
    new, strokes = Ink([line_of(stroke)]), selection.cut([stroke]) if selection else (stroke,)
    new = areas.cut(new, areas.selected_area(selection), inside=True) if selection else new
    return replace(layer, ink=layer.ink + new, strokes=layer.strokes + strokes)


def _bucket_area(document: Document, x: int, y: int, tolerance: int, gap: int) -> Selection | None:
    """What the bucket would cover on a new layer under the active one."""
    tiles = bucket_filled(
        document.with_added(PaintLayer(""), below=True), x, y, BLACK, tolerance, gap
    ).active.tiles
    return Selection.of_mask(tiles.read(tiles.bounds)[..., 3], *tiles.bounds[:2])


def bucket_shape(document: Document, x: int, y: int, color: Color, tolerance: int, gap: int) -> Document:
    """`bucket_filled` for an ink layer: the area becomes a shape under its lines."""
    layer = editable(document)
    assert isinstance(layer, InkLayer)
    area = _bucket_area(document, x, y, tolerance, gap)
    return document.with_layer(layer.id, ink=areas.filled(layer.ink, area, color)) if area else document


def enclosed_area(tiles: Tiles, page: Rect, x: int, y: int) -> Selection | None:
    """The paper around x, y, up to the middle of its lines. None if it reaches three sides of the page."""
    reach = FIRST_WINDOW
    while True:
        window = Rect(x, y, 1, 1).grown(reach) & page
        if not window:
            return None
        lines = tiles.read(window) & np.array([0, 0, 0, 255], np.uint8)
        area = _bucket_area(Document.from_array("", lines), x - window.x, y - window.y, 127, GAP)
        if area is None:
            return None
        rect = area.rect.moved(window.x, window.y)
        if rect.grown(1) & page == rect.grown(1) & window:
            sides = rect.x == page.x, rect.y == page.y, rect.right == page.right, rect.bottom == page.bottom
            return replace(area, rect=rect) if sum(sides) < 3 else None
        reach *= 3
