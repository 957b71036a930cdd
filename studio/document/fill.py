"""The bucket: fills up to the lines of every visible layer, and does not run out through small gaps."""

import cv2
import numpy as np

from studio.document.arrange import editable, paintable
from studio.document.blend import Color, over, painted_through, scaled
from studio.document.compose import flatten
from studio.document.geometry import Rect
from studio.document.mask_edits import enabled_mask
from studio.document.model import Document
from studio.document.selection import Selection
from studio.document.tiles import Pixels
from studio.imaging.masks import disc, distance_inside

_OVERLAP = 2  # pixels that the colour reaches in under a line, so that no pale rim is left
_MAX_OVERLAP = 16  # and further, under solid ink on a layer above
_INK_CONTRAST = 128  # levels by which such ink differs from its own layers' look at the click
_EDGE_CONTRAST = 1.5  # levels of cover that a line's soft edge loses for each level that it is darker
_NARROW_BALL = 0.7  # of the room at the click: the ball's radius in an area that is narrow throughout


def _flood(free: Pixels, seed: tuple[int, int]) -> tuple[Pixels, Rect]:
    """The 4-connected part of a mask around x, y, and its bounds. Masks here are 0 or 255."""
    marks = np.zeros((free.shape[0] + 2, free.shape[1] + 2), np.uint8)
    *_, bounds = cv2.floodFill(free, marks, seed, 0, flags=4 | cv2.FLOODFILL_MASK_ONLY | 255 << 8)
    return marks[1:-1, 1:-1], Rect(*bounds)


def _mask(condition: np.ndarray) -> Pixels:
    return condition.view(np.uint8) * np.uint8(255)


def _gaps_closed(free: Pixels, seed: tuple[int, int], gap: int) -> Pixels:
    """Trapped-ball fill (Zhang et al. 2009): the part of `free` around the seed, closed at gaps this wide."""
    clearance = distance_inside(free)
    x, y = seed
    radius = gap / 2 + 1
    while clearance[y, x] <= radius:  # a click near a line starts from the open ground beside it
        top, left = max(y - 1, 0), max(x - 1, 0)
        around = clearance[top : y + 2, left : x + 2]
        if around.max() <= clearance[y, x]:  # the whole area is narrow
            radius = float(clearance[y, x]) * _NARROW_BALL
            break
        row, column = np.unravel_index(around.argmax(), around.shape)
        x, y = left + int(column), top + int(row)
    centres = _mask(clearance > radius)
    mine = _flood(centres, (x, y))[0]
    others = centres & ~mine
    if not others.any():
        return free
    to_others = distance_inside(~others)
    theirs = _mask((to_others <= radius + 1.5) & (to_others < distance_inside(~mine)))
    return _flood(free & ~theirs, (x, y))[0]


def _above_active(document: Document) -> Document:
    """The drawing with only the layers that lie over the active one."""
    for layer in document.leaves():
        document = document.with_layer(layer.id, visible=False)
        if layer.id == document.active.id:
            break
    return document


def _under_lines(reached: Pixels, lines: Pixels) -> Pixels:
    """The nearer half of each line, so that two fills meet under it and leave no crack."""
    near = distance_inside(~reached)
    return lines & _mask((near <= distance_inside(reached | lines)) & (near <= _MAX_OVERLAP))


def bucket_filled(
    document: Document, x: int, y: int, color: Color, tolerance: int = 48, gap: int = 6
) -> Document:
    """Fills on the active layer. `tolerance` is in levels of 255, and `gap` in pixels.

    On a mask it hides the area, or shows it again if the clicked pixel is hidden.
    """
    selection, area = document.selection, document.selected_rect
    mask = document.active_mask and enabled_mask(document)
    layer = editable(document) if mask else paintable(document)
    if not area & Rect(x, y, 1, 1):
        return document
    lines = document.hiding(lambda it: it is not layer and (it.clipped or it.reference))
    pixels_seen = flatten(lines, area, on_white=True)
    seed = x - area.x, y - area.y
    start = pixels_seen[seed[1], seed[0]].astype(int)
    free = cv2.inRange(pixels_seen, start - float(tolerance), start + float(tolerance))
    region, bounds = _flood(free, seed)
    bounds = bounds.grown(_OVERLAP + _MAX_OVERLAP) & Rect(0, 0, area.width, area.height)
    region, free, pixels_seen = region[bounds.slices].copy(), free[bounds.slices], pixels_seen[bounds.slices]
    if gap:
        region = _gaps_closed(region, (seed[0] - bounds.x, seed[1] - bounds.y), gap)
    reached = region | cv2.dilate(region, disc(2 * _OVERLAP + 1)) & ~free
    rect, above = bounds.moved(area.x, area.y), _above_active(lines)
    if mask:
        hidden = mask.read(Rect(x, y, 1, 1)).item() < 128
        # What is shown again takes in the soft rim that hiding it left.
        cover = reached if hidden else region
        found = Selection(rect, scaled(cover, selection.read(rect)) if selection else cover)
        return document.with_layer(layer.id, mask=mask.painted(found, shows=hidden))
    background = flatten(above, Rect(x, y, 1, 1), on_white=True)[0, 0].astype(float)

    def paint(pixels: Pixels, part: Rect) -> None:
        inside = part.within(rect)
        cover, edge = region[inside], reached[inside] & ~region[inside]
        around = part.grown(_MAX_OVERLAP + 1) & rect
        if not cover.all() and reached[around.within(rect)].any():
            bare = cv2.inRange(
                flatten(above, around, on_white=True), background - _INK_CONTRAST, background + _INK_CONTRAST
            )
            cover = cover | _under_lines(reached[around.within(rect)], ~bare)[part.within(around)]
        limit = selection.read(part) if selection else 255
        if edge.any():
            under_ink, on_ink = flatten(above, part)[..., 3] > 0, pixels[..., 3] > 0
            # A line on a lower layer can't be tucked under: its soft edge gets part of the colour.
            edge_cover = (
                (255 - np.abs(pixels_seen[inside] - start).max(axis=2) * _EDGE_CONTRAST)
                .clip(0)
                .astype(np.uint8)
            )
            cover = cover | edge & np.where(under_ink, 255, np.where(on_ink, 0, edge_cover)).astype(np.uint8)
            if not layer.alpha_lock:
                behind = scaled(edge & _mask(on_ink & ~under_ink), limit)
                pixels[:] = over(painted_through(np.zeros_like(pixels), behind, color), pixels)
        if cover.any():
            pixels[:] = painted_through(pixels, scaled(cover, limit), color, layer.alpha_lock)

    return document.with_layer(layer.id, tiles=layer.tiles.edited(rect, paint))
