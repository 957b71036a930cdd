"""What the brushes and the eraser do on an ink layer."""

from dataclasses import replace

import numpy as np

from studio.document.brush import eraser_width, nib_width
from studio.document.ink import areas
from studio.document.ink.curves import spline, subdivided
from studio.document.ink.layer import InkLayer
from studio.document.ink.model import Ink, Line
from studio.document.selection import Selection
from studio.document.strokes import PRESSURE, Stroke

SHORTEST_STEP = 1.5  # pixels between the samples of a stroke that are kept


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
