"""Selections made from what is drawn, and changes to a selection's edge."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import cv2
import numpy as np

from studio.document.compose import flatten, own_pixels
from studio.document.geometry import Rect
from studio.document.line_map import like, parted, shown_to
from studio.document.model import Document
from studio.document.patches import Patch, Pick, off_the_edge, picked, rim_of
from studio.document.selection import Selection
from studio.document.tiles import Pixels
from studio.errors import InkdeskError
from studio.imaging.masks import as_mask

FEATHER_SIGMAS = 2  # in the feather's radius
FINE_SIGMA = 8  # pixels; a wider blur is made at a smaller size
FIRST_DISC = 6  # pixels of radius
RING = np.sin(np.arange(32) * np.pi / 16 + np.array([[0], [np.pi / 2]]))  # 2 x 32 points on a circle


def wand_selection(document: Document, pick: Pick) -> Selection | None:
    """What the bucket would fill on a layer under the ink."""
    found = (
        Selection.of_mask(patch.mask | patch.share(), *patch.rect[:2])
        for patch in picked(document, pick, document.rect)
    )
    parts = [part for part in found if part]
    return reduce(Selection.plus, parts) if parts else None


def color_selection(document: Document, pick: Pick) -> Selection | None:
    """All of the colour at the pick's first point, with its soft edges and what of it lies under the ink."""
    page, click = document.rect, Rect.around_points(np.floor(pick.points[:1]) + 0.5)
    if not click & page:
        return None
    shown = shown_to(document, pick.source)
    spot = off_the_edge(shown, click, page, pick.tolerance)
    seen = flatten(shown, on_white=True)
    color = seen[spot.y, spot.x].astype(int)
    alike = like(seen, color, pick.tolerance)
    over, ground = parted(shown, document.active)
    under = flatten(ground, spot, on_white=True)
    if over and under.min() < 255 and like(under, color, pick.tolerance).any():
        seen = flatten(ground, on_white=True)
        alike |= like(seen, color, pick.tolerance)
    return Selection.of_mask(Patch(page, alike, alike, rim_of(alike, alike), color, seen, spot).share())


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
    """Dilation by a disc, which moves a soft edge as it is. Each ring of points doubles the disc so far."""
    reached = min(pixels, FIRST_DISC)
    distances = np.hypot(*np.mgrid[-reached : reached + 1, -reached : reached + 1])
    mask = cv2.dilate(mask, as_mask(distances < reached + 0.5))
    while radius := min(reached, pixels - reached):
        ring = np.zeros((2 * radius + 1,) * 2, np.uint8)
        ring[tuple(np.rint(radius + radius * RING).astype(int))] = ring[radius, radius] = 1
        mask, reached = cv2.dilate(mask, ring), reached + radius
    return mask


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
