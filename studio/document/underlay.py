"""Sizing and placing a picture that is to be drawn over."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image

from studio.document.geometry import Rect
from studio.document.model import Document
from studio.document.order import visible_strokes
from studio.document.tiles import Pixels

# A picture's size, beside the largest at which all of it would fit the canvas.
SMALLEST, LARGEST = 0.3, 1.6
MOST_PIXELS = 50_000_000  # of an enlargement that is wider than the canvas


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
    width, height = np.maximum(np.rint(size * scale), 1).astype(int).tolist()
    x, y = np.rint(_middle(target) - scale * _middle(box)).astype(int).tolist()
    return np.asarray(Image.fromarray(pixels).resize((width, height), Image.Resampling.BICUBIC)), (x, y)


def _sketched(document: Document) -> Rect:
    if document.selection:
        return document.selected_rect
    points = [stroke.points for stroke in visible_strokes(document)]
    return Rect.around_points(np.concatenate(points)).grown(1) & document.rect if points else Rect()


def _middle(rect: Rect) -> np.ndarray:
    return np.array([rect.x + rect.width / 2, rect.y + rect.height / 2])
