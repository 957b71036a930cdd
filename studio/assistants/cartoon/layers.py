"""A cartoon's layers, made ready to be finished by hand."""

from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np

from studio.assistants.cartoon.render import INK, SHADOWS
from studio.assistants.tracer import InkMaps, thick_areas, trace_maps
from studio.document import InkLayer, Layer, Rect
from studio.document.ink import Ink
from studio.imaging.sizes import resize_channels, scaled_size
from studio.runtime.progress import Progress

TRACED_SIDE = 1000  # pixels on the shorter side, at most: the ink has no finer detail
FAINT, LINE, SOLID = 40, 80, 200  # coverage, of 255


def editable(layers: Iterable[Layer], frame: Rect, pen: bool, progress: Progress) -> tuple[Layer, ...]:
    """Shadows multiply, and stay on the flats. With `pen`, the ink in `frame` becomes an ink layer."""

    def finished(layer: Layer) -> Layer:
        if layer.name == SHADOWS:
            return replace(layer, blend="multiply", clipped=True)
        if layer.name != INK or not pen:
            return layer
        ink = _traced(layer.tiles.read(frame), frame, progress)
        # The pixels stay those of the preview, until an edit has some drawn from the curves.
        return InkLayer(INK, ink, drawn=(ink, layer.tiles))

    return tuple(map(finished, layers))


def _traced(pixels: np.ndarray, frame: Rect, progress: Progress) -> Ink:
    alpha = cv2.extractChannel(pixels, 3)
    _, peak, _, (x, y) = cv2.minMaxLoc(alpha)
    if not peak:
        return Ink()
    size = scaled_size(alpha.shape, min(TRACED_SIDE / min(alpha.shape), 1))
    coverage = cv2.convertScaleAbs(resize_channels(alpha, size), alpha=255 / peak)
    solid = thick_areas(coverage > 127, coverage > SOLID)
    traced = trace_maps(
        InkMaps(coverage, coverage > LINE, coverage, coverage > FAINT, solid), progress=progress
    )
    colour = tuple(pixels[y, x, :3].tolist())
    ink = Ink(replace(item, color=colour, opacity=peak / 255) for item in traced.items)
    return ink.transformed(np.column_stack([np.diag(np.divide(frame[2:], size)), frame[:2]]))
