"""Selections made from what is drawn, and changes to a selection's edge."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import cv2
import numpy as np

from studio.document.compose import flatten, own_pixels
from studio.document.line_map import like, shown_to
from studio.document.model import Document
from studio.document.patches import Pick, patch_of, picked
from studio.document.selection import Selection
from studio.document.tiles import Pixels
from studio.errors import InkdeskError

FEATHER_SIGMAS = 2  # in the feather's radius
FINE_SIGMA = 8  # pixels; a wider blur is made at a smaller size


def wand_selection(document: Document, pick: Pick) -> Selection | None:
    """What the bucket would fill on a layer under the ink."""
    found = (
        Selection.of_mask(patch.mask | patch.share(), *patch.rect[:2])
        for patch in picked(document, pick, document.rect)
    )
    parts = [part for part in found if part]
    return reduce(Selection.plus, parts) if parts else None


def color_selection(document: Document, pick: Pick) -> Selection | None:
    """Everything of the colour at the pick's first point, with its soft edges."""
    x, y = np.floor(pick.points[0]).astype(int).tolist()
    if not (0 <= x < document.width and 0 <= y < document.height):
        return None
    seen = flatten(shown_to(document, pick.source), on_white=True)
    color = seen[y, x].astype(int)
    alike = like(seen, color, pick.tolerance)
    return Selection.of_mask(patch_of(document.rect, alike, alike, ~alike, color, seen).share())


def alpha_selected(document: Document) -> Document:
    """With the active layer or group selected as far as it is opaque, through its mask."""
    layer = document.active
    rect = layer.bounds & document.rect
    if not (selection := Selection.of_mask(own_pixels(layer, rect)[..., 3], rect.x, rect.y)):
        raise InkdeskError(f"“{layer.name}” has nothing on the canvas to select.")
    return replace(document, selection=selection)


def _reshaped(document: Document, margin: int, change: Callable[[Pixels], Pixels]) -> Document:
    """The canvas's edge is no edge of the selection, which is taken to go on beyond it."""
    if not document.selection:
        raise InkdeskError("Select something first.")
    rect = document.selection.rect.grown(margin) & document.rect
    if not (rect and margin):
        return document
    return replace(document, selection=Selection.of_mask(change(document.selection.read(rect)), *rect[:2]))


def _spread(mask: Pixels, pixels: int) -> Pixels:
    outside = (mask < 128).view(np.uint8)
    distance = cv2.distanceTransform(outside, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.maximum(mask, cv2.convertScaleAbs((pixels + 1 - distance).clip(0, 1), alpha=255))


def grown(document: Document, pixels: int) -> Document:
    return _reshaped(document, pixels, lambda mask: _spread(mask, pixels))


def shrunk(document: Document, pixels: int) -> Document:
    return _reshaped(document, pixels, lambda mask: ~_spread(~mask, pixels))


def feathered(document: Document, pixels: int) -> Document:
    """With an edge that fades over `pixels` to each side."""
    sigma = pixels / FEATHER_SIGMAS

    def blurred(mask: Pixels) -> Pixels:
        step = max(1, min(int(sigma / FINE_SIGMA), *mask.shape))
        small = cv2.resize(mask, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
        return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma / step), mask.shape[::-1])

    return _reshaped(document, 2 * pixels, blurred)
