"""Adding pictures to a drawing: in the middle of the canvas, or fitted to the sketch."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from studio.document.arrange import active_run
from studio.document.geometry import Rect
from studio.document.layers import Layer, PaintLayer
from studio.document.model import Document
from studio.document.order import visible_strokes
from studio.document.paper import paper
from studio.document.tiles import Pixels

# A picture's size, beside the largest at which all of it would fit the canvas.
SMALLEST, LARGEST = 0.3, 1.6
UNDERLAY_OPACITY = 0.35
MOST_PIXELS = 50_000_000  # of an enlargement that is wider than the canvas


def with_pictures(
    document: Document,
    pictures: Sequence[tuple[str, Pixels, tuple[int, int] | None]],
) -> Document:
    """Each name, pixels and corner as a layer; without a corner it is centred and shrunk to fit."""
    layers = [
        _fitted(document, name, pixels) if at is None else PaintLayer.from_array(name, pixels, *at)
        for name, pixels, at in pictures
    ]
    # Amid a base and its clipped layers, a picture would become the base of those above it.
    return document.with_added(*layers, at=active_run(document)[-1].id)


def with_underlay(document: Document, name: str, pixels: Pixels, at: tuple[int, int]) -> Document:
    """A faded layer to draw over, under the active one, which stays active."""
    layer = PaintLayer.from_array(name, pixels, *at, opacity=UNDERLAY_OPACITY, reference=True)
    run = active_run(document)
    below = run[0] is not paper(document)  # nothing under the paper can be seen
    added = document.with_added(layer, below=below, at=run[0 if below else -1].id)
    return replace(added, active_id=document.active.id)


def fit_to_sketch(
    document: Document, pixels: Pixels, subject: Sequence[float] | None = None
) -> tuple[Pixels, tuple[int, int]]:
    """RGBA pixels and their corner, so that their subject lies under the selection, or else the strokes.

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
    x, y = np.rint(_middle(target) - scale * _middle(box)).astype(int).tolist()
    return _scaled(pixels, scale), (x, y)


def _fitted(document: Document, name: str, pixels: Pixels) -> Layer:
    pixels = _scaled(pixels, min(document.width / pixels.shape[1], document.height / pixels.shape[0], 1))
    height, width = pixels.shape[:2]
    return PaintLayer.from_array(name, pixels, (document.width - width) // 2, (document.height - height) // 2)


def _scaled(pixels: Pixels, scale: float) -> Pixels:
    from studio.imaging.sizes import resize_rgba, scaled_size  # the window starts without OpenCV

    return resize_rgba(pixels, scaled_size(pixels.shape, scale))


def _sketched(document: Document) -> Rect:
    if document.selection:
        return document.selected_rect
    points = [stroke.points for stroke in visible_strokes(document)]
    return Rect.around_points(np.concatenate(points)).grown(1) & document.rect if points else Rect()


def _middle(rect: Rect) -> np.ndarray:
    return np.array([rect.x + rect.width / 2, rect.y + rect.height / 2])
